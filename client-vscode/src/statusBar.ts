// The last resolution and its time, what has gone stale since, and the changes that await review.
import * as vscode from "vscode";

import type { Approvals } from "./approvals";
import type { Status } from "./protocol";
import { tokens } from "./runsView";
import type { Server } from "./server";
import { count, duration, joined, plain } from "./text";

const HIT = "$(zap) Needle: hit";
const KINDS: Record<string, string> = {
  exact_hit: HIT,
  coverage_hit: HIT,
  composite_hit: HIT,
  claim_hit: HIT,
  partial_hit: "$(zap) Needle: partial",
  miss: "$(search) Needle: miss",
  stale: "$(refresh) Needle: was stale",
};
const STATES = {
  starting: "$(loading~spin) Needle",
  running: "$(search) Needle",
  missing: "$(cloud-download) Install Needle",
  stopped: "$(error) Needle stopped",
};
const CLICKS = { starting: "showLog", running: "showActions", missing: "install", stopped: "showActions" };
const ACTIONS: [label: string, command: string][] = [
  ["$(search) Ask…", "needle.ask"],
  ["$(target) Locate Implementation", "needle.locate"],
  ["$(git-commit) Trace Flow", "needle.trace"],
  ["$(beaker) Find Focused Tests", "needle.tests"],
  ["$(diff-multiple) Review a Change…", "needle.preview"],
  ["$(verified) Verify Unsaved Edits", "needle.verifyUnsaved"],
  ["$(list-tree) Show Proofs", "needle.needs.focus"],
  ["$(debug-restart) Restart Server", "needle.restart"],
  ["$(output) Show Log", "needle.showLog"],
];

export function statusBar(server: Server, approvals: Approvals): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("needle.status", vscode.StatusBarAlignment.Left);
  item.name = "Needle";
  let root: string | undefined;
  let needsSeen = 0;

  function draw(): void {
    const status = (server.repositories.find((each) => each.root === root) ?? server.repositories[0])?.status;
    const pending = server.distinct.reduce((sum, each) => sum + each.status.pendingChanges, 0);
    const waiting = approvals.pending.size > 0;
    item.text = joined(
      (status && resolution(status)) ?? STATES[server.state],
      !!status?.staleProofs && `$(history) ${status.staleProofs} stale`,
      pending > 0 && `$(diff-multiple) ${pending} to review`,
      waiting && "$(shield) approval needed",
    );
    item.accessibilityInformation = { label: item.text.replace(/\$\(.*?\) /g, "") };
    item.tooltip = status ? tooltip(status, pending) : "Needle";
    item.command = waiting ? "needle.runs.focus" : `needle.${CLICKS[server.state]}`;
    const alarm = server.state === "stopped" ? "error" : waiting && "warning";
    item.backgroundColor = alarm ? new vscode.ThemeColor(`statusBarItem.${alarm}Background`) : undefined;
  }

  server.onStatus((repository) => {
    // The folder that was last asked about, and not one that was merely edited.
    const needs = server.distinct.reduce((sum, { status }) => sum + status.hits + status.misses, 0);
    if (needs !== needsSeen || repository?.status.workersRunning) [root, needsSeen] = [repository?.root, needs];
    draw();
  });
  approvals.onChange(draw);
  draw();
  item.show();
  return item;
}

export async function showActions(server: Server): Promise<void> {
  const actions = server.state === "running" ? ACTIONS : ACTIONS.slice(-2);
  const items = actions.map(([label, command]) => ({ label, command }));
  const picked = await vscode.window.showQuickPick(items, { title: "Needle" });
  if (picked) await vscode.commands.executeCommand(picked.command);
}

function resolution({ workersRunning, last }: Status): string | undefined {
  if (workersRunning) return "$(loading~spin) Needle: worker running";
  return last ? `${KINDS[last.kind] ?? `$(question) Needle: ${last.kind}`} ${duration(last.milliseconds)}` : undefined;
}

function tooltip(status: Status, pending: number): vscode.MarkdownString {
  const { last, hits, misses, usage } = status;
  const rows = {
    "Last need": last && joined(plain(last.subject.name), last.kind.replace("_", " ")),
    "Hit rate":
      hits + misses > 0 && `${Math.round((100 * hits) / (hits + misses))}% of ${count(hits + misses, "need")}`,
    Proofs: `${status.freshProofs} fresh, ${status.staleProofs} stale`,
    Changes: `${pending} awaiting review`,
    Spent: tokens(usage.spent),
    Avoided: tokens(usage.avoided),
  };
  const text = new vscode.MarkdownString("| Needle | |\n|:-|:-|\n");
  for (const [name, value] of Object.entries(rows)) {
    // Character references mean nothing to Markdown: no link, no emphasis, no end of the cell.
    if (value)
      text.appendMarkdown(
        `| ${name}&emsp; | ${value.replace(/[!-/:-@[-`{-~]/g, (sign) => `&#${sign.charCodeAt(0)};`)} |\n`,
      );
  }
  return text;
}
