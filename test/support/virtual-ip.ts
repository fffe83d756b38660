import { eventually } from "./cluster";

export const virtualIpUnit = "bulkhead-virtual-ip";

/** Which of these hosts have the address. */
export async function holders(cluster, address: string, hosts: string[]) {
  const held = await Promise.all(hosts.map((host) => cluster.on(host, `ip -o address show to ${address}`)));
  return hosts.filter((_, index) => held[index] !== "");
}

/** Waits until `holder` alone of `hosts` has the address and the kubeconfig works. Gives the seconds that it took. */
export async function expectHolder(cluster, holder: string, hosts: string[], seconds = 60) {
  const start = Date.now();
  try {
    await eventually(async () => {
      expect(await holders(cluster, cluster.config.virtualIp.address, hosts)).toEqual([holder]);
      await cluster.kubectl("get", "--request-timeout=3s", "--raw", "/api/v1/namespaces/default");
    }, seconds);
  } catch (error) {
    const look = `journalctl -u ${virtualIpUnit} -n 25 -o short; nft list table ip ${virtualIpUnit}`;
    const logs = await Promise.all(hosts.map(async (host) => (await cluster.tryOn(host, look)).stdout));
    throw new Error(`${error}\n${logs.join("\n\n")}`, { cause: error });
  }
  return Math.round((Date.now() - start) / 1000);
}

// Arguments: the virtual IP, the router id, then the control planes. Each is told that every other one outranks it.
const advertise = `use Socket;
  my ($address, $id, @hosts) = @ARGV;
  socket(my $raw, AF_INET, SOCK_RAW, 255) or die $!;
  while (1) {
    for my $from (@hosts) { for my $to (grep { $_ ne $from } @hosts) { for my $priority (254, 100) {
      my $advert = pack("C6 n a4 x8", 0x21, $id, $priority, 1, 0, 1, 0, inet_aton($address));
      my $sum = unpack("%32n*", $advert);
      substr($advert, 6, 2) = pack("n", 0xffff - $sum % 0xffff);
      my $header = pack("C2 n3 C2 n a4 a4", 0x45, 0, 40, 0, 0, 255, 112, 0, inet_aton($from), inet_aton($to));
      send($raw, $header . $advert, 0, sockaddr_in(0, inet_aton($to)));
    } } }
    select(undef, undef, undef, 0.3);
  }`;

/** Has a lab worker send the lab's control planes VRRP adverts in each other's names. Gives the way to stop it. */
export async function forgeAdverts(cluster, worker: string, controlPlanes: string[]) {
  const { address } = cluster.config.virtualIp;
  const args = [address, address.split(".")[3], ...controlPlanes.map((node) => cluster.node(node).address)];
  const start = `cat >/run/advertise.pl && systemd-run -q --collect --unit advertise perl /run/advertise.pl ${args.join(" ")}`;
  await cluster.on(worker, start, advertise);
  return () => cluster.on(worker, "systemctl stop advertise");
}

/** Bulkhead's files, unit and table for a virtual IP on a host. */
export async function virtualIpTraces(cluster, host: string): Promise<string> {
  const look = `ls -d /etc/bulkhead/{,applied/}{virtual-ip,keepalived.conf} /etc/systemd/system/{,*/}${virtualIpUnit}* /run/${virtualIpUnit}
    nft list tables | grep virtual-ip; pgrep -ax keepalived | grep bulkhead`;
  return (await cluster.tryOn(host, look)).stdout;
}
