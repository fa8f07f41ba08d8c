// A change in the multi-file diff editor. Both sides are read-only documents: only Apply writes.
import * as vscode from "vscode";

import type { Listing, Preview } from "./protocol";
import type { Repository } from "./repository";
import type { Server } from "./server";
import { joined, plain } from "./text";

const SCHEME = "needle-change";
const TITLE_LENGTH = 30;
const MOST_TESTS_SENT = 1000;

export interface Target {
  repository: Repository;
  changeId: string;
}

export class Previews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** What the user was shown in this window; Apply sends its digest. */
  private readonly shown = new Map<string, Target & { preview: Preview }>();
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onShown = this.changed.event;
  latest?: string;
  private readonly subscriptions = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.window.tabGroups.onDidChangeTabs(() => this.offerButtons()),
    vscode.window.tabGroups.onDidChangeTabGroups(() => this.offerButtons()),
  ];

  constructor(private readonly server: Server) {
    server.onChanges((listing) => listing && this.closeSettled(listing));
  }

  /** The change in the active tab. */
  get active(): Target | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    return [...this.shown.values()].find(({ changeId }) => tab && isTabOf(tab, changeId));
  }

  seen(changeId: string): Preview | undefined {
    return this.shown.get(changeId)?.preview;
  }

  async open(target: Target): Promise<void> {
    const preview = await this.fetch(target);
    const files = preview.files.map((file) => {
      const side = (name: "before" | "after", path: string) =>
        file[name] === null ? undefined : address(target, path, name, file.path);
      return [
        target.repository.file(file.path),
        side("before", file.renamedFrom ?? file.path),
        side("after", file.path),
      ];
    });
    await this.close(target.changeId);
    this.latest = target.changeId;
    this.changed.fire(undefined);
    await vscode.commands.executeCommand("needle.changes.open", { preserveFocus: true });
    await vscode.commands.executeCommand("vscode.changes", title(preview), files);
    await vscode.commands.executeCommand("workbench.action.keepEditor");
  }

  async close(changeId: string): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(tabs.filter((tab) => isTabOf(tab, changeId)));
  }

  /** A preview that VS Code restores with a window is fetched again. */
  async provideTextDocumentContent(uri: vscode.Uri): Promise<string | undefined> {
    const [root, changeId, side, path] = JSON.parse(uri.query) as [string, string, "before" | "after", string];
    const repository = await this.server.repositoryAt(vscode.Uri.parse(root));
    const preview = this.seen(changeId) ?? (repository && (await this.fetch({ repository, changeId })));
    return preview?.files.find((file) => file.path === path)?.[side] ?? undefined;
  }

  private async fetch({ repository, changeId }: Target): Promise<Preview> {
    const preview = await this.server.request("needle/previewChange", repository, { changeId });
    this.shown.set(changeId, { repository, changeId, preview });
    this.offerButtons();
    return preview;
  }

  /** A change that was applied or discarded, by any process, needs no more review. */
  private closeSettled({ root, changes }: Listing): void {
    for (const { repository, changeId, preview } of this.shown.values()) {
      if (!repository.isAt(root) || changes.find((each) => each.changeId === changeId)?.state === preview.state)
        continue;
      this.shown.delete(changeId);
      void this.close(changeId);
    }
  }

  private offerButtons(): void {
    const preview = this.active && this.seen(this.active.changeId);
    const verdict = preview?.state === "pending" && (preview.status ?? "unverified");
    void vscode.commands.executeCommand("setContext", "needle.preview", verdict);
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }
}

/** Such as "2 failed, 40 passed". */
export function testCounts({ tests }: Preview): string {
  const orMore = tests.length >= MOST_TESTS_SENT ? "+" : "";
  return ["failed", "passed", "skipped"]
    .map((outcome) => [tests.filter((test) => test.after === outcome).length, outcome] as const)
    .flatMap(([number, outcome]) => (number ? [`${number}${orMore} ${outcome}`] : []))
    .join(", ");
}

function title(preview: Preview): string {
  const task = preview.task.length > TITLE_LENGTH ? `${preview.task.slice(0, TITLE_LENGTH)}…` : preview.task;
  const verdict = (preview.status ?? "not verified").replace(/^./, (letter) => letter.toUpperCase());
  return joined(verdict, testCounts(preview), plain(task), preview.changeId);
}

/** The stable API tells nothing of a multi-file diff but its label, which ends in the id and a count of files. */
function isTabOf(tab: vscode.Tab, changeId: string): boolean {
  return !(tab.input instanceof vscode.TabInputText) && !!tab.label.split(" · ").slice(1).at(-1)?.startsWith(changeId);
}

function address({ repository, changeId }: Target, name: string, side: string, path: string): vscode.Uri {
  return repository.file(name).with({ scheme: SCHEME, query: JSON.stringify([repository.root, changeId, side, path]) });
}
