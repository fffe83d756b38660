import { corednsVersion, etcdVersion } from "../versions";

export const imageRepository = "images.lab.test";
export const etcdTag = `${etcdVersion}-0`;
export const corednsTag = `v${corednsVersion}`;

/** BusyBox, for test pods. */
export const testImage = `${imageRepository}/busybox:lab`;
