// The language server's life: found or installed, started, restarted one at a time, and asked.
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import type { Approvals } from "./approvals";
import { Client } from "./client";
import { complain, suggest } from "./commands";
import type { Executable } from "./executable";
import type { Listing, Requests, Status } from "./protocol";
import { Repository } from "./repository";
import { messageOf } from "./text";
import type { Row } from "./tree";

export type State = "starting" | "running" | "missing" | "stopped";

const RECOVERY = { Restart: "needle.restart", "Show Log": "needle.showLog" };

export class Server {
  state: State = "starting";
  program?: string;
  repositories: Repository[] = [];
  private client?: Client;
  private slowRequests = 0;
  private settled = Promise.resolve();
  private readonly events = {
    state: new vscode.EventEmitter<undefined>(),
    status: new vscode.EventEmitter<Repository | undefined>(),
    changes: new vscode.EventEmitter<Listing | undefined>(),
    progress: new vscode.EventEmitter<string>(),
  };
  readonly onState = this.events.state.event;
  readonly onStatus = this.events.status.event;
  readonly onChanges = this.events.changes.event;

  constructor(
    private readonly executable: Executable,
    private readonly approvals: Approvals,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.stop();
      this.enter("starting");
      try {
        await this.start();
      } catch (error) {
        this.fail(`Needle could not start: ${messageOf(error)}`);
      }
    });
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(() => undefined);
  }

  followFolders(): Promise<void> {
    return this.inTurn(async () => {
      if (this.state === "running") await this.openFolders();
    });
  }

  async request<M extends keyof Requests>(
    method: M,
    repository: Pick<Repository, "root"> | undefined,
    params: Requests[M][0],
    token = new vscode.CancellationTokenSource().token,
  ): Promise<Requests[M][1]> {
    if (!this.client?.isRunning()) throw new Error("the server is not running: use Needle: Restart Server");
    return this.client.sendRequest(method, { ...params, root: repository?.root }, token);
  }

  /** Slow requests, under a notification that shows the server's progress and can cancel them. */
  async slowly<T>(title: string, work: (token: vscode.CancellationToken) => Promise<T>): Promise<T> {
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    return vscode.window.withProgress(options, (progress, token) => {
      const following = this.events.progress.event((message) => progress.report({ message }));
      this.slowRequests++;
      return work(token).finally(() => {
        following.dispose();
        // Only these requests ask for approval, so one that is left has expired.
        if (--this.slowRequests === 0) this.approvals.declineAll();
      });
    });
  }

  async repositoryAt(uri: vscode.Uri | undefined): Promise<Repository | undefined> {
    await this.settled;
    const folder = uri && vscode.workspace.getWorkspaceFolder(uri);
    return this.repositories.find((repository) => repository.root === folder?.uri.toString());
  }

  /** The repository of the active editor, else the only one, else the user's pick. */
  async pickRepository(): Promise<Repository | undefined> {
    const active = await this.repositoryAt(vscode.window.activeTextEditor?.document.uri);
    if (this.state !== "running") {
      void this.restart();
      return undefined;
    }
    if (!this.repositories.length) throw new Error("open a folder first");
    if (active || this.distinct.length === 1) return active ?? this.distinct[0];
    return this.repositoryAt((await vscode.window.showWorkspaceFolderPick())?.uri);
  }

  /** Several workspace folders may be parts of one working tree. */
  get distinct(): Repository[] {
    const roots = this.repositories.map((repository) => repository.status.root);
    return this.repositories.filter((repository, index) => roots.indexOf(repository.status.root) === index);
  }

  /** The rows of every repository, under its name if there are several. */
  async rows(list: (repository: Repository) => Row[] | Promise<Row[]>): Promise<Row[]> {
    const folders = await Promise.all(
      this.distinct.map(async (repository) => ({ label: repository.folder.name, children: await list(repository) })),
    );
    return folders.length === 1 ? (folders[0]?.children ?? []) : folders.filter((folder) => folder.children.length);
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    return (this.settled = this.settled.then(step));
  }

  private async start(): Promise<void> {
    const command = (this.program = await this.executable.find());
    if (!command) {
      this.enter("missing");
      const message =
        "Needle's server is not installed. Install it, with its Python packages, in a private environment?";
      void suggest(message, { Install: "needle.install", "Set Path": "needle.openSettings" });
      return;
    }
    const client = (this.client = new Client(command, this.log, {
      closed: () => this.fail("Needle's server stopped unexpectedly."),
      progress: (message) => this.events.progress.fire(message),
    }));
    client.onRequest(lsp.ShowMessageRequest.type, (params, token) => this.approvals.ask(params, token));
    client.onNotification(
      lsp.ShowMessageNotification.type,
      ({ type, message }) => void (type === lsp.MessageType.Error ? complain : suggest)(message, {}),
    );
    client.onNotification("needle/statusChanged", (status: Status) => {
      for (const repository of this.repositories.filter((each) => each.status.root === status.root)) {
        repository.status = status;
        this.events.status.fire(repository);
      }
    });
    client.onNotification("needle/changesChanged", (listing: Listing) => this.events.changes.fire(listing));
    client.onNotification(
      "needle/showChange",
      (params: unknown) => void vscode.commands.executeCommand("needle.showChange", params),
    );
    await client.start();
    await this.openFolders();
  }

  private async openFolders(): Promise<void> {
    const repositories = [];
    for (const folder of vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? []) {
      try {
        repositories.push(
          new Repository(folder, await this.request("needle/status", { root: folder.uri.toString() }, {})),
        );
      } catch (error) {
        void complain(`Needle cannot serve ${folder.name}: ${messageOf(error)}`, {});
      }
    }
    if (this.client?.isRunning()) this.enter("running", repositories);
  }

  private fail(message: string): void {
    this.log.error(message);
    if (this.state !== "stopped") void complain(message, RECOVERY);
    this.enter("stopped");
  }

  private enter(state: State, repositories: Repository[] = []): void {
    [this.state, this.repositories] = [state, repositories];
    void vscode.commands.executeCommand("setContext", "needle.state", state);
    for (const event of [this.events.state, this.events.status, this.events.changes]) event.fire(undefined);
  }
}
