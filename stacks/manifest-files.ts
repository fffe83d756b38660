import fs from "node:fs";
import { manifestSchema, objectsIn } from "../components/plan/addons/manifests";
import type { Problem } from "../components/plan/problems";
import { projectPath, unreadable } from "./project-path";

/** The text of each file, for `addons.manifests`. The config itself has too little room for a chart's output. */
export function readManifestFiles(files: string[], projectFolder: string): { texts: string[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const texts = files.flatMap((given, index) => {
    const file = projectPath(given, projectFolder);
    const complain = (message: string): number =>
      problems.push({ key: `addons.manifestFiles[${index}]`, message: `${file}: ${message}` });
    try {
      const { data, error } = manifestSchema.safeParse(fs.readFileSync(file, "utf8"));
      for (const { message } of error?.issues ?? []) complain(message);
      // As a render that failed leaves it. Its objects would be deleted.
      if (data && objectsIn(data).length === 0) complain("It holds no object. If that is meant, take it off the list.");
      return data ?? [];
    } catch (error) {
      complain(unreadable(error));
      return [];
    }
  });
  return { texts, problems };
}
