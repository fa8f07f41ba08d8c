// What every command shares: a failure is one line in a notification, and cancelling is silent.
import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { messageOf, plain } from "./text";

export type Commands = Record<string, (...values: never[]) => unknown>;

export function register(commands: Commands): vscode.Disposable[] {
  return Object.entries(commands).map(([id, command]) =>
    vscode.commands.registerCommand(id, async (...values: never[]) => {
      try {
        await command(...values);
      } catch (error) {
        if (!isCancellation(error)) void vscode.window.showErrorMessage(plain(`Needle: ${messageOf(error)}`));
      }
    }),
  );
}

/** Shows an error, with buttons that run commands. */
export async function complain(message: string, buttons: Record<string, string>): Promise<void> {
  await offer(vscode.window.showErrorMessage(plain(message), ...Object.keys(buttons)), buttons);
}

export async function suggest(message: string, buttons: Record<string, string>, ...values: unknown[]): Promise<void> {
  await offer(vscode.window.showInformationMessage(plain(message), ...Object.keys(buttons)), buttons, ...values);
}

export function requireTrust(): void {
  if (!vscode.workspace.isTrusted) throw new Error("this can run the workspace's code, so trust the workspace first");
}

async function offer(shown: Thenable<string | undefined>, buttons: Record<string, string>, ...values: unknown[]) {
  const command = buttons[(await shown) ?? ""];
  if (command) await vscode.commands.executeCommand(command, ...values);
}

function isCancellation(error: unknown): boolean {
  if (error instanceof ResponseError) return error.code === LSPErrorCodes.RequestCancelled;
  return error instanceof vscode.CancellationError;
}
