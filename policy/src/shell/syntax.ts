/** The part of mvdan/sh's syntax tree that the interpreter reads, under that parser's names. */

export interface Lit {
  type: "Lit";
  Value: string;
}

export interface Word {
  type: "Word";
  Parts: WordPart[];
}

export interface ParamExp {
  type: "ParamExp";
  Param?: Lit;
  Index?: Word;
  Exp?: { Op: number; Word?: Word };
  Excl: boolean;
  Length: boolean;
  Slice?: object;
  Repl?: object;
}

export type WordPart =
  | Lit
  | ParamExp
  | { type: "SglQuoted"; Value: string; Dollar: boolean }
  | { type: "DblQuoted"; Parts: WordPart[] }
  | { type: "CmdSubst" | "ProcSubst"; Stmts: Stmt[] }
  | { type: "ArithmExp" | "ExtGlob" };

export interface Assign {
  Name?: Lit;
  Value?: Word;
  Array?: { Elems: { Value?: Word }[] };
  Append: boolean;
  Naked: boolean;
}

export interface Redirect {
  Op: number;
  N?: Lit;
  Word: Word;
  Hdoc?: Word;
}

export interface IfClause {
  type: "IfClause";
  /** Empty for an `else`. */
  Cond: Stmt[];
  Then: Stmt[];
  Else?: IfClause;
}

export type TestExpr =
  | Word
  | { type: "UnaryTest"; Op: number; X: TestExpr }
  | { type: "BinaryTest"; Op: number; X: TestExpr; Y: TestExpr }
  | { type: "ParenTest"; X: TestExpr };

export type Command =
  | IfClause
  | { type: "CallExpr"; Assigns: Assign[]; Args: Word[] }
  | { type: "DeclClause"; Variant: Lit; Args: Assign[] }
  | { type: "BinaryCmd"; Op: number; X: Stmt; Y: Stmt }
  | { type: "Block" | "Subshell"; Stmts: Stmt[] }
  | { type: "WhileClause"; Until: boolean; Cond: Stmt[]; Do: Stmt[] }
  | { type: "ForClause"; Loop: { Name?: Lit; Items?: Word[] }; Do: Stmt[] }
  | { type: "CaseClause"; Word: Word; Items: { Patterns: Word[]; Stmts: Stmt[] }[] }
  | { type: "FuncDecl"; Name: Lit; Body: Stmt }
  | { type: "TimeClause" | "CoprocClause"; Stmt?: Stmt }
  | { type: "TestClause"; X: TestExpr }
  | { type: "ArithmCmd" | "LetClause" };

export interface Stmt {
  Cmd?: Command;
  Negated: boolean;
  Background: boolean;
  Redirs: Redirect[];
}

/** The parser's token numbers, which is why its version is pinned. */
export const Op = {
  and: 10,
  or: 11,
  not: 34,
  write: [54, 60, 64],
  append: [55, 65],
  read: 56,
  duplicate: 59,
  hereDocument: 61,
  indentedHereDocument: 62,
  hereString: 63,
  ifSet: [68, 69],
  orDefault: [70, 71],
  orFail: [72, 73],
  orAssign: [74, 75],
  withoutSuffix: [76, 77],
};

export const TEST_OPERATORS: Record<number, string> = {
  40: "==",
  41: "!=",
  74: "=",
  88: "-e",
  89: "-f",
  90: "-d",
  95: "-L",
  102: "-r",
  105: "-s",
  107: "-z",
  108: "-n",
  116: "-eq",
  117: "-ne",
};
