// Puts the parts together. All logic is in the server; this client asks it and shows what it says.
import * as vscode from "vscode";
import type { MessageActionItem } from "vscode-languageclient";

import { offerToAgent } from "./agent";
import { AnswerView } from "./answerView";
import { type Approval, Approvals } from "./approvals";
import { changeCommands } from "./changes";
import { changesView } from "./changesView";
import { complain, register } from "./commands";
import { Executable } from "./executable";
import { needCommands } from "./needs";
import { needsView, proofCommands } from "./needsView";
import { Previews } from "./previews";
import { runsView } from "./runsView";
import { Server } from "./server";
import { showActions, statusBar } from "./statusBar";
import { messageOf } from "./text";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Needle", { log: true });
  const [executable, approvals] = [new Executable(context, log), new Approvals()];
  const server = (running = new Server(executable, approvals, log));
  const [answers, previews] = [new AnswerView(server), new Previews(server)];
  let installing: Promise<void> | undefined;

  context.subscriptions.push(
    log,
    answers,
    previews,
    needsView(server),
    changesView(server, previews),
    runsView(server, approvals),
    statusBar(server, approvals),
    offerToAgent(server),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.followFolders()),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("needle.path") && server.restart()),
    ...register({
      ...needCommands(server, answers),
      ...proofCommands(server),
      ...changeCommands(server, previews),
      "needle.showActions": () => showActions(server),
      "needle.restart": () => server.restart(),
      "needle.install": () => (installing ??= install(executable, server).finally(() => (installing = undefined))),
      "needle.openSettings": () => vscode.commands.executeCommand("workbench.action.openSettings", "needle.path"),
      "needle.showLog": () => log.show(),
      "needle.answerApproval": (approval: Approval, action: MessageActionItem) => approval.answer(action),
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

async function install(executable: Executable, server: Server): Promise<void> {
  const options = { title: "Installing Needle", location: vscode.ProgressLocation.Notification, cancellable: true };
  const abort = new AbortController();
  try {
    await vscode.window.withProgress(options, (progress, token) => {
      token.onCancellationRequested(() => abort.abort());
      return executable.install(progress, abort.signal);
    });
    await server.restart();
  } catch (error) {
    const buttons = { "Try Again": "needle.install", "Show Log": "needle.showLog" };
    if (!abort.signal.aborted) void complain(`Needle was not installed: ${messageOf(error)}`, buttons);
  }
}
