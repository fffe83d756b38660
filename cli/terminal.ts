/** A breached host chooses what it prints, and must not get to write to this terminal. */
export const harmless = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "?");
