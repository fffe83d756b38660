const fs = require("node:fs");

const TICKS_PER_SECOND = 100;

/** Notes the CPU time of a process and all below it. One that has ended keeps its last reading. */
function sample(pid, ticks) {
  try {
    const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
    ticks.set(String(pid), Number(fields[11]) + Number(fields[12]));
    for (const task of fs.readdirSync(`/proc/${pid}/task`))
      for (const child of fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" "))
        if (child) sample(child, ticks);
  } catch {
    // It ended meanwhile.
  }
  return [...ticks.values()].reduce((sum, value) => sum + value, 0) / TICKS_PER_SECOND;
}

/** The wall and CPU seconds that a process and its children spend until `done` settles. */
exports.measure = async (pid, done) => {
  const ticks = new Map();
  const [start, before] = [performance.now(), sample(pid, ticks)];
  const timer = setInterval(sample, 50, pid, ticks);
  await done.finally(() => clearInterval(timer));
  return { wall: (performance.now() - start) / 1000, cpu: sample(pid, ticks) - before };
};
