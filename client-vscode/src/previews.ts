// A change in the multi-file diff editor. Both sides are read-only documents: only Apply writes.
import * as vscode from "vscode";

import type { Listing, Preview } from "./protocol";
import type { Repository } from "./repository";
import type { Server } from "./server";
import { firstLine, joined, plain } from "./text";

const SCHEME = "needle-change";
const TITLE_LENGTH = 30;
const MOST_TESTS_SENT = 1000;

export interface Target {
  repository: Repository;
  changeId: string;
}

/** With the digest, so that VS Code never shows its copy of a patch that a repair has replaced. */
interface Address {
  root: string;
  changeId: string;
  digest: string;
  path: string;
  side: "before" | "after";
}

export class Previews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** What the user was shown in this window; Apply sends its digest. */
  private readonly shown = new Map<string, Target & { preview: Preview }>();
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onShown = this.changed.event;
  latest?: string;
  private opening = Promise.resolve();
  private readonly subscriptions = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.window.tabGroups.onDidChangeTabs(() => this.offerButtons()),
    vscode.window.tabGroups.onDidChangeTabGroups(() => this.offerButtons()),
  ];

  constructor(private readonly server: Server) {
    server.onChanges((listing) => listing && this.follow(listing));
  }

  /** The change in the active tab. */
  get active(): Target | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    return [...this.shown.values()].find(({ changeId }) => tab && isTabOf(tab, changeId));
  }

  seen(changeId: string): Preview | undefined {
    return this.shown.get(changeId)?.preview;
  }

  /** One at a time, since a verification and the news of it may both ask. */
  open(target: Target): Promise<void> {
    const opened = this.opening.then(() => this.show(target));
    this.opening = opened.catch(() => undefined);
    return opened;
  }

  async close(changeId: string): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(tabs.filter((tab) => isTabOf(tab, changeId)));
  }

  /** A preview that VS Code restores with a window is fetched again. */
  async provideTextDocumentContent(uri: vscode.Uri): Promise<string | undefined> {
    const { root, changeId, digest, path, side } = JSON.parse(uri.query) as Address;
    const repository = await this.server.repositoryAt(vscode.Uri.parse(root));
    if (!repository) return undefined;
    const preview =
      this.seen(changeId) ?? (await this.server.request("needle/previewChange", repository, { changeId }));
    if (preview.digest !== digest) return undefined;
    this.remember(repository, preview);
    return preview.files.find((file) => file.path === path)?.[side] ?? undefined;
  }

  private async show({ repository, changeId }: Target): Promise<void> {
    const preview = await this.server.request("needle/previewChange", repository, { changeId });
    const files = preview.files.map((file) => {
      const document = (side: Address["side"], name: string) => {
        const address: Address = { root: repository.root, changeId, digest: preview.digest, path: file.path, side };
        return file[side] === null
          ? undefined
          : repository.file(name).with({ scheme: SCHEME, query: JSON.stringify(address) });
      };
      return [
        repository.file(file.path),
        document("before", file.renamedFrom ?? file.path),
        document("after", file.path),
      ];
    });
    await this.close(changeId);
    this.remember(repository, preview);
    this.latest = changeId;
    this.changed.fire(undefined);
    await vscode.commands.executeCommand("needle.changes.open", { preserveFocus: true });
    await vscode.commands.executeCommand("vscode.changes", title(preview), files);
    await vscode.commands.executeCommand("workbench.action.keepEditor");
  }

  private remember(repository: Repository, preview: Preview): void {
    this.shown.set(preview.changeId, { repository, changeId: preview.changeId, preview });
    this.offerButtons();
  }

  /** No tab keeps showing a verdict or a state that any process has since changed. */
  private follow({ root, changes }: Listing): void {
    for (const target of [...this.shown.values()].filter(({ repository }) => repository.isAt(root))) {
      const { changeId, preview } = target;
      const now = changes.find((change) => change.changeId === changeId);
      if (now?.state === preview.state && now.status === preview.status) continue;
      if (now?.state === preview.state && this.active === target) {
        void this.open(target);
      } else {
        this.shown.delete(changeId);
        void this.close(changeId);
      }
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
  const line = firstLine(preview.task);
  const task = line.length > TITLE_LENGTH ? `${line.slice(0, TITLE_LENGTH)}…` : line;
  const verdict = (preview.status ?? "not verified").replace(/^./, (letter) => letter.toUpperCase());
  return joined(verdict, testCounts(preview), plain(task), preview.changeId);
}

/** The stable API tells nothing of a multi-file diff but its label, which ends in the id and a count of files. */
function isTabOf(tab: vscode.Tab, changeId: string): boolean {
  return !(tab.input instanceof vscode.TabInputText) && !!tab.label.split(" · ").slice(1).at(-1)?.startsWith(changeId);
}
