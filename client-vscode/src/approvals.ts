// The server's questions. Each is a notification, and stays in the Runs view until it is answered.
import * as vscode from "vscode";
import type { MessageActionItem, ShowMessageRequestParams } from "vscode-languageclient";

import { plain } from "./text";

export interface Approval extends ShowMessageRequestParams {
  answer: (action: MessageActionItem | undefined) => void;
}

export class Approvals {
  readonly pending = new Set<Approval>();
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onChange = this.changed.event;

  async ask(params: ShowMessageRequestParams, token: vscode.CancellationToken): Promise<MessageActionItem | null> {
    if (!vscode.workspace.isTrusted) return null;
    const approval: Approval = { ...params, answer: () => undefined };
    const action = await new Promise<MessageActionItem | undefined>((answer) => {
      approval.answer = answer;
      token.onCancellationRequested(() => answer(undefined));
      void vscode.window.showWarningMessage(plain(params.message), ...(params.actions ?? [])).then(answer);
      this.pending.add(approval);
      this.changed.fire(undefined);
    });
    this.pending.delete(approval);
    this.changed.fire(undefined);
    return action ?? null;
  }

  /** No answer means no. */
  declineAll(): void {
    for (const approval of this.pending) approval.answer(undefined);
  }
}
