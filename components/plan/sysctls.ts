import { z } from "zod";
import { text } from "./fields";

const forwarding = /^net\.ipv4\.(ip_forward|conf\.[^.]+\.forwarding)$/;
const setByKubelet =
  /^(vm\.(overcommit_memory|panic_on_oom)|kernel\.(panic|panic_on_oops|keys\.root_max(keys|bytes)))$/;

const key = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z]+(\.[\w/-]+)+$/, "Give a sysctl's name with dots, such as vm.max_map_count.")
  .refine((name) => !forwarding.test(name), "Bulkhead sets this itself, for the pod network. Remove it.")
  .refine((name) => !setByKubelet.test(name), "The kubelet sets this whenever it starts. Remove it.");

const value = text.pipe(
  z
    .string("Give a number or text.")
    .regex(/^[\t -~]+$/, "Give a value on one line.")
    .overwrite((given) => given.replace(/\s+/g, " ")),
);

export const sysctlsSchema = z.record(key, value).default({});

export const sysctlLines = (sysctls: Record<string, string>): string =>
  Object.entries(sysctls)
    .map((pair) => pair.join("="))
    .sort()
    .join("\n");
