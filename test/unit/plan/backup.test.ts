import { backupFiles, backupInventory } from "../../../components/plan/backup";
import { onCalendar, parseCron } from "../../../components/plan/cron";
import { parseOrRefuse } from "../../../components/plan/problems";
import { clusterSettingsSchema } from "../../../components/plan/settings";

const recipient = "age13ddz8c3spe633mqjjwvgrrvynmpzlt894leukph3cpkuq55udcvszj4nxc";
const parse = (backup: object, more = {}) =>
  parseOrRefuse(clusterSettingsSchema, { kubernetesVersion: "1.34.3", backup, ...more });
const scheduled = { schedule: "daily", recipients: [recipient] };
const s3 = { bucket: "backups", accessKeyId: "id", secretAccessKey: "hush" };

test.each([
  [" @Daily ", "*-*-* 0:0:00 UTC", 1440],
  ["*/20 * * * *", "*-*-* *:0,20,40:00 UTC", 20],
  ["30\t2,14 * * *", "*-*-* 2,14:30:00 UTC", 720],
  ["0 3 * * MON-fri", "mon,tue,wed,thu,fri *-*-* 3:0:00 UTC", 3 * 1440],
  ["0 3 * * 7", "sun *-*-* 3:0:00 UTC", 7 * 1440],
  ["0 0 31 * *", "*-*-31 0:0:00 UTC", 61 * 1440],
])("the schedule %j runs at %s, and is overdue an hour after its longest gap", (schedule, calendar, gap) => {
  expect(onCalendar(parseCron(schedule))).toBe(calendar);
  expect(backupInventory(parse({ ...scheduled, schedule }))?.maxAgeMinutes).toBe(gap + 60);
});

test.each([
  [{ schedule: "nightly" }, "five fields"],
  [{ schedule: "0 24 * * *" }, "0-23"],
  [{ schedule: "* 2 * * *" }, "every minute"],
  [{ schedule: "0 0 1 * mon" }, "leave the other as *"],
  [{ schedule: "0 0 30 2 *" }, /day/],
  [{ schedule: "H 0 L * *" }, "Write each field"],
  [{ recipients: [] }, "age-keygen"],
  [{ recipients: [recipient.replace(/.$/, (last) => (last === "q" ? "p" : "q"))] }, "backup.recipients[0]"],
  [{ recipients: ["AGE-SECRET-KEY-1HUSH"] }, "private"],
  [{ schedule: undefined, s3 }, "nothing would be sent"],
  [{ azureBlob: { containerUrl: "https://a.example/c", sasToken: "sp=c&sig=hush", keep: 2 } }, "permissions l and d"],
])("%j is refused", (change, cause) => {
  const plan = () => backupFiles(parse({ ...scheduled, ...change }));
  expect(plan).toThrow(cause);
  expect(plan).not.toThrow(/hush/i);
});

test("a storage's credential is in one file, and not in the inventory", () => {
  const settings = parse({ ...scheduled, s3 });
  const holders = Object.entries(backupFiles(settings)).filter(([, text]) => text.includes("hush"));
  expect(holders.map(([name]) => name)).toEqual(["backup-s3.curl"]);
  expect(JSON.stringify(backupInventory(settings))).not.toContain("hush");
});
