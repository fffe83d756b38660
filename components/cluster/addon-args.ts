export type AddonsArgs = object;
