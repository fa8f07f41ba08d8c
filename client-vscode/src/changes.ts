// The commands that prepare, verify, apply, undo and discard a change.
import * as vscode from "vscode";

import { describe } from "./changesView";
import { type Commands, requireTrust, suggest } from "./commands";
import type { Previews, Target } from "./previews";
import type { Change, Preview, Requests } from "./protocol";
import type { Repository } from "./repository";
import type { Server } from "./server";
import { count, plain } from "./text";
import type { Row } from "./tree";

type Request = Requests["needle/prepareChange"][0];

export function changeCommands(server: Server, previews: Previews): Commands {
  /** A command on the change of a row, else on the one being previewed, else on the user's pick. */
  function on(state: Change["state"], command: (target: Target) => Promise<unknown>) {
    return async (row?: Row<Target>) => {
      const clicked = row?.target?.changeId ? row.target : undefined;
      const target = clicked ?? (state === "pending" ? previews.active : undefined) ?? (await pick(server, state));
      if (target) await command(target);
    };
  }

  async function prepare(): Promise<void> {
    requireTrust();
    const repository = await server.pickRepository();
    const request = repository && (await askForPatch(repository));
    if (!request) return;
    const change = await server.slowly("Preparing the change", (token) =>
      server.request("needle/prepareChange", repository, request, token),
    );
    await verify({ repository, changeId: change.changeId });
  }

  async function verify({ repository, changeId }: Target): Promise<void> {
    requireTrust();
    await server.slowly("Verifying", (token) => server.request("needle/verifyChange", repository, { changeId }, token));
    await previews.open({ repository, changeId });
  }

  async function apply(target: Target): Promise<void> {
    requireTrust();
    const { repository, changeId } = target;
    const preview = previews.seen(changeId);
    if (!preview) {
      await previews.open(target);
      void suggest("Apply this change?", { Apply: "needle.apply" }, { target });
      return;
    }
    const override = preview.status === "inconclusive";
    if (override && !(await confirmOverride(preview))) return;
    const params = { changeId, digest: preview.digest, override };
    await server.slowly("Applying", (token) => server.request("needle/applyChange", repository, params, token));
    await previews.close(changeId);
    await markSaved(repository, preview);
    void suggest(`Applied the change to ${count(preview.files.length, "file")}.`, { Undo: "needle.undo" }, { target });
  }

  async function discard({ repository, changeId }: Target): Promise<void> {
    await server.request("needle/discardChange", repository, { changeId });
  }

  /** Runs one of the server's own commands, which its code actions name. */
  async function execute(command: string, argument: object): Promise<unknown> {
    if (command.startsWith("needle.need.")) return vscode.commands.executeCommand(command.replace(".need.", "."));
    const params = { command, arguments: [argument] };
    const send = (token?: vscode.CancellationToken) =>
      server.request("workspace/executeCommand", undefined, params, token);
    if (command === "needle.change.preview" || command === "needle.change.discard") return send();
    requireTrust();
    if (command === "needle.changeThis") {
      const task = await askForTask();
      if (!task) return undefined;
      params.arguments = [{ ...argument, task }];
    }
    return server.slowly("Verifying", send);
  }

  return {
    "needle.verifyUnsaved": async () => {
      const repository = await server.pickRepository();
      if (repository) await execute("needle.change.verifyUnsaved", { root: repository.root });
    },
    "needle.prepare": prepare,
    "needle.verify": on("pending", verify),
    "needle.preview": on("pending", (target) => previews.open(target)),
    "needle.apply": on("pending", apply),
    "needle.discard": on("pending", discard),
    // The preview's title bar spells these out, which takes commands without an icon.
    "needle.verifyPreview": on("pending", verify),
    "needle.applyPreview": on("pending", apply),
    "needle.discardPreview": on("pending", discard),
    "needle.undo": on(
      "applied",
      async ({ repository, changeId }) => await server.request("needle/undoChange", repository, { changeId }),
    ),
    "needle.showChange": async ({ root, changeId }: { root: string; changeId: string }) => {
      const repository = server.repositories.find((each) => each.isAt(root));
      if (repository) await previews.open({ repository, changeId });
    },
    "needle.execute": execute,
  };
}

async function pick(server: Server, state: Change["state"]): Promise<Target | undefined> {
  const items = [];
  for (const repository of server.distinct) {
    const { changes } = await server.request("needle/listChanges", repository, {});
    for (const change of changes.filter((each) => each.state === state)) {
      const { label, description } = describe(change);
      items.push({ label: plain(label), description, repository, changeId: change.changeId });
    }
  }
  if (!items.length) throw new Error(`no change is ${state}`);
  return vscode.window.showQuickPick(items, { placeHolder: "Which change?" });
}

/** The diff in the active editor, else a task for the model. */
async function askForPatch({ status }: Repository): Promise<Request | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.languageId === "diff") {
    return { task: document.uri.path.split("/").at(-1) ?? "", diff: document.getText() };
  }
  if (!status.roles.includes("implementer")) {
    throw new Error("open a diff to prepare, or add a model to Needle's config.toml to have it write one");
  }
  const task = await askForTask();
  return task ? { task } : undefined;
}

async function askForTask(): Promise<string | undefined> {
  const prompt = "A model writes the patch, and Needle tests it before you see it.";
  return vscode.window.showInputBox({ placeHolder: "What should change?", prompt, ignoreFocusOut: true });
}

async function confirmOverride({ findings }: Preview): Promise<boolean> {
  const options = { modal: true, detail: plain(findings[0] ?? "") };
  return !!(await vscode.window.showWarningMessage(
    "No test has shown that this change works.",
    options,
    "Apply Anyway",
  ));
}

/** Unsaved edits that were just applied are now on disk, and saving them would raise a conflict. */
async function markSaved(repository: Repository, { files }: Preview): Promise<void> {
  const text = (content: string | null) => content?.replace(/^\ufeff/, "");
  for (const { path, after } of files) {
    const document = vscode.workspace.textDocuments.find(({ uri }) => String(uri) === String(repository.file(path)));
    if (!document?.isDirty) continue;
    await vscode.window.showTextDocument(document);
    if (vscode.window.activeTextEditor?.document === document && document.getText() === text(after)) {
      await vscode.commands.executeCommand("workbench.action.files.revert");
    }
  }
}
