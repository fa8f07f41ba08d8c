// One connection to one server process.
import { homedir } from "node:os";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { OWN_ENVIRONMENT } from "./executable";
import { plain } from "./text";

interface Listeners {
  closed: () => void;
  progress: (message: string) => void;
}

export class Client extends lsp.LanguageClient {
  constructor(command: string, log: vscode.LogOutputChannel, on: Listeners) {
    const options = { cwd: homedir(), env: { ...process.env, ...OWN_ENVIRONMENT } };
    super(
      "needle",
      "Needle",
      { command, args: ["lsp"], options },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: { previewsChanges: true },
        outputChannel: log,
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
          closed: () => {
            on.closed();
            return { action: lsp.CloseAction.DoNotRestart, handled: true };
          },
        },
        middleware: {
          executeCommand: (command, values: unknown[]) =>
            vscode.commands.executeCommand("needle.execute", command, ...values),
          // Unsaved edits alone light no bulb, or it would follow all typing. Quick Fix still offers to verify them.
          provideCodeActions: async (document, range, context, token, next) =>
            (await next(document, range, context, token))?.filter(
              ({ command }) =>
                context.triggerKind === vscode.CodeActionTriggerKind.Invoke ||
                (command as vscode.Command | undefined)?.command !== "needle.change.verifyUnsaved",
            ),
          handleWorkDoneProgress: (token, step, next) => {
            const message = step.message && plain(step.message);
            if (message) on.progress(message);
            next(token, { ...step, message });
          },
        },
      },
    );
  }

  /** Only logs: the owner tells the user of a failure, once. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
