"""In each fixture `@1` marks the declaration, `@+` a line that the trace must show and `@-` one that it must not."""

import re

import pytest

from needle.domain.need import Obligation
from needle.workers.syntax.flow.values import MAX_HOPS
from tests.project import parse_fixture
from tests.views import find, focus_lines

FLOWS = {
    "parallelism": """
        //- a.ts
        interface Options {
          parallelism: number @1
        }
        const make = (options: Options) => new Fast(options.parallelism) @+
        class Fast extends Queue {}
        class Queue {
          #most: number
          constructor(most: number) {
            this.#most = most @+
          }
          run() {
            if (this.#most > 1) fork() @+
          }
        }
    """,
    "tabs": """
        //- src/a.rs
        struct Config {
            tabs: usize, @1
        }
        fn show(config: Config) {
            println!("{}", expand(line.trim(), config.tabs)); @+
        }
        fn expand(text: &str, stop: usize) {
            if text.is_empty() {} @-
            if stop > 0 {} @+
        }
    """,
    "--indent": """
        //- a.c
        static struct option table[] = {
          {"indent", required_argument, 0, OPT_INDENT}, @1
        };
        void take(int code) {
          switch (code) {
            case OPT_INDENT:
              style.step = atoi(optarg); @+
          }
        }
        void print(void) {
          if (style.step) pad(); @+
        }
    """,
    "keepAlive": """
        //- a.ts
        interface Options {
          keepAlive?: boolean @1
        }
        function open({ keepAlive: stays = true }: Options) {
          return new Link(1, stays) @+
        }
        class Link {
          constructor(port: number, private readonly lasting: boolean) {}
          close() {
            if (this.lasting) return @+
          }
        }
    """,
    "--dry-run": """
        //- a.py
        @click.option("--dry-run", "pretend") @1
        def main(pretend):
            run(simulate=pretend) @+
        def run(**kwargs):
            Job(**kwargs)
        class Job:
            def __init__(self, simulate=False):
                self.simulated = simulate
            def go(self):
                if self.simulated: @+
                    pass
    """,
    "--backlog": """
        //- a.go
        package a
        type Queue struct {
          name string
          room int
        }
        func parse(arg string) {
          resize := func(size int) { queue = &Queue{"main", size} } @+
          switch arg {
          case "--backlog": @1
            n := next()
            resize(n) @+
          case "--width":
            n := next()
            widen(n) @-
          }
        }
        func (q *Queue) full() bool { return q.room == 0 } @+
        func drainBacklog() {} @+
    """,
    "pool_set_allocator": """
        //- a.c
        static alloc_t allocate = malloc;
        void pool_set_allocator(alloc_t given) { @1
          allocate = given;
        }
        void *take(int size) {
          return (*allocate)(size); @+
        }
    """,
    "--wrap-lines": """
        //- a.py
        def main(parser, args, page):
            parser.add_argument("--wrap-lines") @1
            debug(args.wrap_lines)
            page.folding = args.wrap_lines @+
        def debug(message):
            if message: @-
                pass
        class Page:
            @folding.setter
            def folding(self, value):
                self._soft = value
            def draw(self):
                if self._soft: @+
                    pass
    """,
    "overflow": """
        //- a.c
        void warn(char *name) {
          puts("overflow={wrap,trap} sets what happens"); @-
          if (!strcmp(name, "overflow=trap")) @1
            options->traps = 1; @+
        }
        void add(void) {
          if (options->traps) abort(); @+
        }
    """,
    "MODE_QUIET": """
        //- a.c
        enum { MODE_QUIET }; @1
        int configure(int mode) {
          if (mode != MODE_QUIET) @+
            return 1;
          state->bits |= NO_ECHO; @+
        }
        void echo(void) {
          for (; state->bits & NO_ECHO;) wait(); @+
        }
    """,
    "--keep": """
        //- a.py
        class Policy:
            folder: str
            count: int
        def main(parser, args):
            parser.add_argument("--keep") @1
            atexit.register(sweep, "tmp", args.keep) @+
        def sweep(folder, kept):
            print(folder) @-
            prune(Policy(folder, kept)) @+
        def prune(policy):
            if policy.folder: @-
                pass
            if policy.count: @+
                pass
    """,
    "--tries": """
        //- cli.py
        from net import Client
        def main(parser):
            parser.add_argument("--tries", dest="attempts") @1
            parser.add_argument("--quiet") @-
            return Client("host", parser.parse_args().attempts) @+
        //- net.py
        class Client:
            def __init__(self, host, limit):
                self.host = host @-
                self.budget = limit @+
            def send(self):
                while self.budget > 0: @+
                    pass
    """,
    "--max-depth": """
        //- src/cli.rs
        struct Opts {
            #[arg(long, conflicts_with = "max-depth")]
            flat: bool, @-
            #[arg(long)]
            max_depth: Option<usize>, @1
        }
        fn config(opts: Opts) -> Config {
            Config { levels: opts.max_depth } @+
        }
        //- src/walk.rs
        fn walk(config: &Config) {
            if let Some(most) = config.levels { @+
                stop(most);
            }
        }
    """,
    "--jobs": """
        //- main.c
        static struct option options[] = {
          {"jobs", required_argument, NULL, 'j'}, @1
          {"keep", no_argument, NULL, 'k'}, @-
        };
        int main(void) {
          switch (next()) {
            case 'j':
              mode |= RUN_PARALLEL; @+
              break;
            case 'k':
              mode |= RUN_KEEP; @-
          }
        }
        //- run.c
        void run(int mode) {
          if (mode & RUN_KEEP) keep(); @-
          if (mode & RUN_PARALLEL) fork(); @+
        }
    """,
    "--line-numbers": """
        //- main.go
        package main
        func init() {
            flags.BoolVarP(&opts.Gutter, "line-numbers", "l", false, "show them") @1
        }
        //- draw.go
        package main
        func draw(o Options) {
            if o.Gutter { @+
            }
        }
    """,
    "-n": """
        //- cli.js
        program
          .option('--loud', 'say more', turnUp) @-
          .option('-n, --dry-run', 'change nothing') @1
          .option('--quiet', 'say less');
        function turnUp(level) { state.volume = level } @-
        const { dryRun } = program.opts();
        run({ pretend: dryRun }); @+
        //- run.js
        export function run(options) {
          return options.pretend ? plan() : act(); @+
        }
    """,
    "--workers": """
        //- lib/cli.rb
        class CLI
          def parser(o)
            o.on "-w", "--workers COUNT" do |arg| @1
              config.processes arg
            end
          end
        end
        //- lib/dsl.rb
        class DSL
          def processes(count)
            @options[:forks] = count @+
          end
        end
        //- lib/cluster.rb
        def spawn
          return if @options[:forks] == 0 @+
        end
    """,
    "skipBlanks": """
        //- Builder.java
        class Builder {
          private boolean keep = true;
          Builder skipBlanks() { @1
            keep = false;
            return this;
          }
          Reader build() { return new Reader(0, keep); } @+
        }
        //- Reader.java
        class Reader {
          private boolean blanks;
          Reader(int size, boolean blanks) { this.blanks = blanks; }
          void read() { if (blanks) emit(); } @+
        }
    """,
    "AppendToFile": """
        //- Appender.cs
        class Appender {
          public bool AppendToFile { get { return m_adding; } set { m_adding = value; } } @1
          private bool m_adding;
          void Open() { var mode = m_adding ? Append : Create; } @+
        }
    """,
    "Cart.pay": """
        //- cart.py
        from bank import charge
        class Cart:
            def pay(self): @1
                self.check()
                return charge([].append(1))
            def check(self): pass @+
            def append(self): pass @-
            def close(self):
                self.pay() @+
        //- bank.py
        def charge(amount): pass @+
        def pay(): pass
        def other():
            pay() @-
    """,
}


@pytest.mark.parametrize("name", FLOWS)
def test_flows(name):
    marked = re.findall(r"(?m)^\s*(.*) @([1+-])$", FLOWS[name])
    files = parse_fixture(re.sub(r"(?m) @[1+-]$", "", FLOWS[name]))
    finding = find(files, name, "configuration_key" if name.isalpha() else None, obligation=Obligation.FLOW)
    shown = focus_lines(finding.claims)
    assert shown[:1] == [line for line, mark in marked if mark == "1"], finding.reason
    assert {line: line in shown for line, _ in marked} == {line: mark != "-" for line, mark in marked}


def test_roles_and_bases():
    code = "RETRIES = 3\ndef send(given):\n    left = given or RETRIES\n    if left:\n        pass\n"
    claims = find({"a.py": code}, "RETRIES", obligation=Obligation.FLOW).claims
    assert [(claim.role, claim.basis) for claim in claims] == [
        ("producer", "resolved"),
        ("precedence", "resolved"),
        ("consumer", "resolved"),
    ]


def test_a_name_with_thousands_of_uses_is_counted():
    uses = "".join(f"def f{n}():\n    if settings.LIMIT > {n}:\n        pass\n" for n in range(100))
    files = {"settings.py": "LIMIT = 1\n"} | {f"m{n}.py": uses for n in range(50)}
    finding = find(files, "LIMIT", "configuration_key", obligation=Obligation.FLOW)
    assert 10 < len(finding.claims) <= MAX_HOPS
    assert finding.omitted > 1000
