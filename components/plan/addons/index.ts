import { z } from "zod";
import type { NodeSettings } from "../nodes";
import type { Problem } from "../problems";
import type { ClusterSettings } from "../settings";

export const addonsSchema = z.strictObject({});

export const addonProblems = (_settings: Partial<ClusterSettings>): Problem[] => [];

/** What `settle` is sent on each control plane. */
export const addonFiles = (_settings: ClusterSettings, _nodes: NodeSettings[]): Record<string, string> => ({});
