import { serveProvider } from "../framework";
import { remoteCommand } from "./remote-command";

serveProvider({ resource: (type) => (type === "command:remote:Command" ? remoteCommand : undefined) });
