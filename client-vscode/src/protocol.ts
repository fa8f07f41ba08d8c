// The parts of the server's protocol that this client reads. docs/protocol.md describes all of it.
import type { ExecuteCommandParams, Position, TextDocumentIdentifier } from "vscode-languageclient";

export type Route = "locate.implementation" | "trace.state-flow" | "tests.relevant";
export type Obligation = "implementation_location" | "runtime_flow" | "focused_tests";
export type Role =
  "primary" | "supporting" | "producer" | "carrier" | "transformation" | "precedence" | "consumer" | "test";
export type Verdict = "verified" | "repairable" | "rejected" | "inconclusive";

export interface Subject {
  name: string;
  kind?: string;
  path?: string | null;
}

export interface Need {
  route: Route;
  subject?: Subject;
  textDocument?: TextDocumentIdentifier;
  position?: Position;
}

export interface Place {
  path: string;
  lines: [number, number];
  symbol: string;
  text?: string;
}

export interface Excerpt extends Place {
  obligation: Obligation;
  role: Role;
  basis: "resolved" | "by_name" | "model";
  text: string;
  test: { name: string; argv: string[]; cwd: string } | null;
}

export interface Answer {
  status: "hit" | "generated" | "bypass";
  subject: Subject;
  resolution: { kind: string; reason: string | null; proofIds: string[] };
  evidence: Excerpt[];
  leads: Excerpt[];
  context: string;
}

export interface Proof {
  id: string;
  subject: Subject;
  obligation: Obligation;
  outcome: string;
  fresh: boolean;
  reason: string | null;
  created: number;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  seconds: number;
  cost: number | null;
}

export interface Run {
  role: string;
  title: string;
  model: string;
  state: "running" | "done" | "gave_up" | "failed" | "cancelled";
  reason: string | null;
  usage: Usage;
}

export interface Status {
  root: string;
  hits: number;
  misses: number;
  workerRuns: number;
  workersRunning: number;
  freshProofs: number;
  staleProofs: number;
  pendingChanges: number;
  last: { subject: Subject; kind: string; milliseconds: number } | null;
  usage: { spent: Usage; avoided: Usage; runs: Run[] };
  roles: string[];
}

export interface ChangedFile {
  path: string;
  operation: "create" | "update" | "delete" | "rename";
  renamedFrom: string | null;
}

export interface Change {
  changeId: string;
  task: string;
  state: "pending" | "applied" | "undone";
  status: Verdict | null;
  changedFiles: ChangedFile[];
}

export interface Listing {
  root: string;
  changes: Change[];
}

export interface TestResult {
  name: string;
  before: "passed" | "failed" | "skipped" | null;
  after: "passed" | "failed" | "skipped" | null;
  message: string;
  path: string | null;
  line: number | null;
}

export interface Preview extends Change {
  files: (ChangedFile & { before: string | null; after: string | null })[];
  findings: string[];
  tests: TestResult[];
  digest: string;
}

type Nothing = Record<string, never>;
type ById = Pick<Change, "changeId">;

/** The parameters, besides `root`, and the result of each request. */
export interface Requests {
  "needle/resolveNeed": [Need, Answer];
  "needle/status": [Nothing, Status];
  "needle/listProofs": [Nothing, { proofs: Proof[] }];
  "needle/showProof": [{ proofId: string }, Proof & { places: Place[]; searches: string[] }];
  "needle/invalidateProof": [{ proofId?: string }, unknown];
  "needle/prepareChange": [{ task: string; diff?: string }, Change];
  "needle/verifyChange": [ById, unknown];
  "needle/previewChange": [ById, Preview];
  "needle/applyChange": [ById & { digest: string; override: boolean }, unknown];
  "needle/undoChange": [Partial<ById>, unknown];
  "needle/discardChange": [ById, unknown];
  "needle/listChanges": [Nothing, { changes: Change[] }];
  "workspace/executeCommand": [ExecuteCommandParams, unknown];
}
