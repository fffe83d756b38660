const fs = require("node:fs");

const TICKS_PER_SECOND = 100;
const PACK = /run-policy-pack|pulumi-analyzer-policy/;

/** Notes the CPU time of a process and all below it. One that has ended keeps its last reading. */
function sample(pid, ticks, packs) {
  try {
    const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
    ticks.set(String(pid), Number(fields[11]) + Number(fields[12]));
    if (PACK.test(fs.readFileSync(`/proc/${pid}/cmdline`, "utf8"))) packs.add(String(pid));
    for (const task of fs.readdirSync(`/proc/${pid}/task`))
      for (const child of fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" "))
        if (child) sample(child, ticks, packs);
  } catch {
    // It ended meanwhile.
  }
  return [...ticks.values()].reduce((sum, value) => sum + value, 0) / TICKS_PER_SECOND;
}

/** The wall and CPU seconds that a process and its children spend until `done` settles, and a policy pack's share. */
exports.measure = async (pid, done) => {
  const [ticks, packs] = [new Map(), new Set()];
  const [start, before] = [performance.now(), sample(pid, ticks, packs)];
  const timer = setInterval(sample, 50, pid, ticks, packs);
  await done.finally(() => clearInterval(timer));
  const [wall, cpu] = [(performance.now() - start) / 1000, sample(pid, ticks, packs) - before];
  return { wall, cpu, packCpu: [...packs].reduce((sum, pack) => sum + ticks.get(pack), 0) / TICKS_PER_SECOND };
};
