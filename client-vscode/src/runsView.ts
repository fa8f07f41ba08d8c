// What is waiting for the user, what the workers are doing, and what it has cost.
import type * as vscode from "vscode";

import type { Approval, Approvals } from "./approvals";
import type { Run, Status, Usage } from "./protocol";
import type { Server } from "./server";
import { count, duration, firstLine, joined } from "./text";
import { group, icon, type Row, Tree } from "./tree";

const STATES = { running: "loading~spin", done: "check", gave_up: "dash", failed: "error", cancelled: "circle-slash" };

export function runsView(server: Server, approvals: Approvals): vscode.Disposable {
  const tree = new Tree("needle.runs", async () => [
    ...[...approvals.pending].map(approvalRow),
    ...(await server.rows(({ status }) => statusRows(status))),
  ]);
  server.onStatus(tree.refresh);
  approvals.onChange(tree.refresh);
  return tree;
}

export function tokens(usage: Usage): string {
  const cost = usage.cost ? `cost ${usage.cost.toFixed(4)}` : undefined;
  return joined(count(usage.inputTokens + usage.outputTokens, "token"), cost);
}

function approvalRow(approval: Approval): Row {
  return {
    label: "Approval needed",
    description: approval.message,
    tooltip: approval.message,
    iconPath: icon("shield", "list.warningForeground"),
    children: (approval.actions ?? []).map((action) => ({
      label: action.title,
      command: { title: action.title, command: "needle.answerApproval", arguments: [approval, action] },
    })),
  };
}

function statusRows({ workersRunning, workerRuns, usage, roles }: Status): Row[] {
  const workers = {
    label: "Workers",
    description: joined(workersRunning ? `${workersRunning} running` : "idle", count(workerRuns, "run")),
    iconPath: icon(workersRunning ? "loading~spin" : "server-process"),
  };
  if (!roles.length) return [workers, { label: "Models", description: "none set up", iconPath: icon("sparkle") }];
  return [
    workers,
    { label: "Spent", description: tokens(usage.spent), iconPath: icon("flame") },
    { label: "Avoided by hits", description: tokens(usage.avoided), iconPath: icon("zap") },
    ...group("Model runs", usage.runs.map(runRow)),
  ];
}

function runRow(run: Run): Row {
  return {
    label: firstLine(run.title),
    description: joined(run.model, tokens(run.usage), duration(run.usage.seconds * 1000)),
    tooltip: joined(run.role, run.state.replace("_", " "), run.reason),
    iconPath: icon(STATES[run.state]),
  };
}
