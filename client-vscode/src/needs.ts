// The commands that ask a need, about the cursor, the selection or typed text.
import * as vscode from "vscode";

import type { AnswerView, Asked, Found } from "./answerView";
import { type Commands, requireTrust } from "./commands";
import type { Excerpt, Need, Place, Route } from "./protocol";
import type { Repository } from "./repository";
import type { Server } from "./server";
import { count, firstLine, plain } from "./text";
import type { Row } from "./tree";

const ROUTES: (vscode.QuickPickItem & { route: Route })[] = [
  { route: "locate.implementation", label: "$(target) Locate Implementation", alwaysShow: true },
  { route: "trace.state-flow", label: "$(git-commit) Trace Flow", alwaysShow: true },
  { route: "tests.relevant", label: "$(beaker) Find Focused Tests", alwaysShow: true },
];

export function needCommands(server: Server, view: AnswerView): Commands {
  async function resolve(need: Need | undefined, known?: Repository, picked?: Excerpt): Promise<Asked | undefined> {
    const repository = need && (known ?? (await server.pickRepository()));
    if (!repository) return undefined;
    const answer = await server.request("needle/resolveNeed", repository, need);
    const asked = { repository, answer, need: { route: need.route, subject: answer.subject } };
    await view.show(asked);
    if (answer.resolution.kind !== "ambiguous") return asked;
    if (picked) {
      // Namesakes in one file cannot be told apart by their path.
      await repository.show(picked);
      return asked;
    }
    const lead = await pick(answer.leads, `Which ${answer.subject.name}?`);
    if (!lead) return undefined;
    const name = answer.subject.kind === "symbol" ? lead.symbol : answer.subject.name;
    return resolve({ route: need.route, subject: { ...answer.subject, name, path: lead.path } }, repository, lead);
  }

  async function jump(need: Need | undefined): Promise<void> {
    const asked = await resolve(need);
    const [primary] = asked?.answer.evidence ?? [];
    if (primary && asked?.need.route === "locate.implementation") await asked.repository.show(primary);
  }

  async function runTest(row?: Row<Found>): Promise<void> {
    requireTrust();
    if (row?.target) return run(row.target);
    const asked = await resolve(await atCursor("tests.relevant"));
    const tests = asked?.answer.evidence.filter((excerpt) => excerpt.test) ?? [];
    const excerpt = tests.length > 1 ? await pick(tests, "Run which test?") : tests[0];
    if (asked && excerpt) await run({ repository: asked.repository, excerpt });
  }

  return {
    "needle.locate": async () => jump(await atCursor("locate.implementation")),
    "needle.trace": async () => jump(await atCursor("trace.state-flow")),
    "needle.tests": async () => jump(await atCursor("tests.relevant")),
    "needle.ask": async () => jump(await typed(ROUTES)),
    "needle.askAgain": (row?: Row<Pick<Asked, "need" | "repository">>) => {
      const asked = row?.target?.need ? row.target : view.asked;
      return resolve(asked?.need, asked?.repository);
    },
    "needle.runTest": runTest,
    "needle.copyContext": async () => copy(await resolve(await atCursor("locate.implementation"))),
    // Asked again, so that what is copied is true of the files now.
    "needle.copyAnswer": async () => copy(await resolve(view.asked?.need, view.asked?.repository)),
    "needle.open": (repository: Repository, place: Place) => repository.show(place, { preserveFocus: true }),
  };
}

/** A selection within a line, else the name under the cursor, else what the user types. */
async function atCursor(route: Route): Promise<Need | undefined> {
  const editor = vscode.window.activeTextEditor;
  if (editor) {
    const { document, selection } = editor;
    const word = document.getWordRangeAtPosition(selection.start);
    const name = selection.isSingleLine && document.getText(selection).trim();
    const served = document.uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(document.uri);
    // A position tells namesakes apart, so it is also used for a selected word.
    if (served && word && (selection.isEmpty || word.isEqual(selection))) {
      const { line, character } =
        selection.isEmpty && selection.start.isBefore(word.end) ? selection.start : word.start;
      return { route, textDocument: { uri: document.uri.toString() }, position: { line, character } };
    }
    if (name) return { route, subject: { name } };
  }
  return typed(ROUTES.filter((item) => item.route === route));
}

function typed(routes: typeof ROUTES): Promise<Need | undefined> {
  const box = vscode.window.createQuickPick<(typeof ROUTES)[number]>();
  box.placeholder = "A name, an --option, a file, or a question in words";
  box.items = routes;
  box.show();
  return new Promise((resolve) => {
    box.onDidAccept(() => {
      const [item] = box.selectedItems;
      if (!item || !box.value.trim()) return;
      resolve({ route: item.route, subject: { name: box.value } });
      box.hide();
    });
    box.onDidHide(() => {
      resolve(undefined);
      box.dispose();
    });
  });
}

async function pick(excerpts: Excerpt[], title: string): Promise<Excerpt | undefined> {
  const items = excerpts.map((excerpt) => ({
    excerpt,
    label: plain(excerpt.test?.name ?? excerpt.symbol),
    description: plain(`${excerpt.path}:${excerpt.lines[0]}`),
    detail: plain(firstLine(excerpt.text)),
  }));
  return (await vscode.window.showQuickPick(items, { title: plain(title), matchOnDescription: true }))?.excerpt;
}

async function run({ repository, excerpt: { test } }: Found): Promise<void> {
  const [program, ...words] = test?.argv ?? [];
  if (!test || !program) throw new Error("no command is known for this test: set one in needle.toml");
  const execution = new vscode.ProcessExecution(program, words, { cwd: repository.file(test.cwd).fsPath });
  const definition = { type: "needle", test: test.argv.join(" ") };
  await vscode.tasks.executeTask(new vscode.Task(definition, repository.folder, plain(test.name), "Needle", execution));
}

async function copy(asked: Asked | undefined): Promise<void> {
  if (!asked) return;
  await vscode.env.clipboard.writeText(asked.answer.context);
  vscode.window.setStatusBarMessage(`$(copy) Copied ${count(asked.answer.context.length, "character")}`, 5000);
}
