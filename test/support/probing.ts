// Clients that keep asking while a test changes the cluster.

/** Probes the Service `web` from a host, since its pods move, and expects every request to be answered. */
export async function whileProbing(cluster, from, work) {
  const { clusterIP } = (await cluster.get("service", "web")).spec;
  const probe = `while sleep 0.2; do curl -fso /dev/null -m 5 http://${clusterIP} && echo ok || echo "lost $? $(date +%T)"; done`;
  await cluster.on(
    from,
    `systemd-run --collect -u probe -p StandardOutput=truncate:/root/probe.log bash -c '${probe.replaceAll("$", "$$$$")}'`,
  );
  await work();
  await cluster.on(from, "systemctl stop probe");
  const results = (await cluster.on(from, "cat /root/probe.log")).split("\n");
  expect(results.length).toBeGreaterThan(50);
  expect(results.filter((result) => result !== "ok").slice(0, 10)).toEqual([]);
}
