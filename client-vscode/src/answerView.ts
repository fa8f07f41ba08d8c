// The latest answer as a tree: the place, the flow from producer to consumer, the tests, then the leads.
import * as path from "node:path";
import * as vscode from "vscode";

import type { Answer, Excerpt, Need, Role } from "./protocol";
import type { Repository } from "./repository";
import type { Server } from "./server";
import { joined, plain, quoted } from "./text";
import { group, icon, type Row, Tree } from "./tree";

export interface Asked {
  repository: Repository;
  need: Need;
  answer: Answer;
}

export interface Found {
  repository: Repository;
  excerpt: Excerpt;
}

type Style = "step" | "lead";

/** A flow is read by stage; steps of one stage keep the server's order. */
const ROLES: Record<Role, { stage: number; icon: string }> = {
  producer: { stage: 0, icon: "debug-step-out" },
  primary: { stage: 1, icon: "target" },
  precedence: { stage: 2, icon: "layers" },
  carrier: { stage: 2, icon: "arrow-down" },
  transformation: { stage: 2, icon: "arrow-swap" },
  consumer: { stage: 3, icon: "debug-step-into" },
  supporting: { stage: 4, icon: "references" },
  test: { stage: 4, icon: "beaker" },
};
const BASES = {
  resolved: "Resolved by scope or import.",
  by_name: "The names match, but the receiver is unknown.",
  model: "A model chose it. That it exists and is fresh was checked.",
};

export class AnswerView implements vscode.Disposable {
  asked?: Asked;
  private readonly tree = new Tree("needle.answer", () => (this.asked ? rows(this.asked) : []));

  constructor(private readonly server: Server) {
    server.onStatus(() => void this.checkFreshness());
  }

  async show(asked: Asked): Promise<void> {
    this.asked = asked;
    const { status, subject, resolution } = asked.answer;
    this.tree.view.description = plain(subject.name);
    this.tree.view.message = status === "bypass" ? sentence(resolution.reason ?? "nothing is proven") : undefined;
    this.tree.refresh();
    await vscode.commands.executeCommand("setContext", "needle.answered", true);
    await vscode.commands.executeCommand("needle.answer.open", { preserveFocus: true });
  }

  private async checkFreshness(): Promise<void> {
    const asked = this.asked;
    if (!asked || asked.answer.status === "bypass") return;
    if (!asked.repository.status.staleProofs && !this.tree.view.message) return;
    const proofs = await Promise.all(
      asked.answer.resolution.proofIds.map((proofId) =>
        this.server.request("needle/showProof", asked.repository, { proofId }).catch(() => undefined),
      ),
    );
    const reason = proofs.find((proof) => proof?.reason)?.reason;
    if (this.asked === asked) this.tree.view.message = reason ? `Out of date: ${reason}.` : undefined;
  }

  dispose(): void {
    this.tree.dispose();
  }
}

function rows({ repository, answer: { evidence, leads } }: Asked): Row[] {
  const isTest = (excerpt: Excerpt) => excerpt.obligation === "focused_tests";
  const list = (excerpts: Excerpt[], style?: Style) => excerpts.map((excerpt) => row(repository, excerpt, style));
  const code = evidence.filter((excerpt) => !isTest(excerpt));
  const isFlow = code.some((excerpt) => excerpt.obligation === "runtime_flow");
  const steps = code.toSorted((a, b) => ROLES[a.role].stage - ROLES[b.role].stage);
  return [
    ...(isFlow ? group("Flow", list(steps, "step")) : group("Implementation", list(code))),
    ...group("Focused tests", list(evidence.filter(isTest))),
    ...group("Leads", list(leads, "lead"), { description: "unproven" }),
  ];
}

function row(repository: Repository, excerpt: Excerpt, style?: Style): Row<Found> {
  const [place, isLead] = [`${excerpt.path}:${excerpt.lines[0]}`, style === "lead"];
  const role = style === "step" && excerpt.role.replace("primary", "definition");
  const doubt = !isLead && excerpt.basis !== "resolved" && excerpt.basis.replace("_", " ");
  return {
    label: excerpt.test?.name ?? (excerpt.symbol || path.posix.basename(excerpt.path)),
    description: joined(role, role ? path.posix.basename(place) : place, doubt),
    iconPath: isLead ? icon("question", "disabledForeground") : icon(ROLES[excerpt.role].icon, "charts.blue"),
    tooltip: quoted(excerpt.text, path.extname(excerpt.path)).appendText(
      `${place}\n${isLead ? "A lead: nothing about it is proven." : BASES[excerpt.basis]}`,
    ),
    command: repository.link(excerpt),
    contextValue: excerpt.test ? "test" : undefined,
    target: { repository, excerpt },
  };
}

function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");
}
