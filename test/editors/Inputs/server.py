"""Talks to `sluice lsp` as an editor would."""

import json
import os
import random
import signal
import tempfile
import unittest
from pathlib import Path

import psutil
from lsp_client import Client, apply_edits, covered, position

RACY = """\
long total = 0;
filter void => int numbers() { for (int i = 0; i < 9; ++i) push i; }
filter int => int tally() {
  work (int x) { /* 😀é */ total += x; push x; }
}
filter int => long running(long start) {
  long sum = start;
  work (int x) { push sum += x; }
}
filter int => void drop() { work (int) {} }
int main() { numbers() => tally()+ => drop(); }
"""

SHAPES = """\
#include "shapes.xhpp"
filter Point => int height() {
  work (Point point) {
    push /* 😀 */ point.y;
  }
}
filter int => void drop() { work (int) {} }
int main() { corners() => height() => drop(); }
"""

INLINE = """\
struct Point { int x; int y; };
long total = 0;
filter void => Point corners() { for (int i = 0; i < 9; ++i) push Point{i, 2}; }
filter auto => auto same() { work (auto each) { push each; } }
int main() { corners() => same() => work (Point point) { total += point.y; }+; }
"""

HEADER = """\
#pragma once
inline filter void => int one() { push 1; } struct Point { int x; int y; };
inline filter void => Point corners() { push Point{1, 2}; }
"""


class Session(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é#")))
        self.path = self.folder / "main.xcpp"  # never saved

    def start(self, *flags, **options):
        client = Client(*flags, **{"SLUICE_CLANGD": "", **options})
        self.addCleanup(lambda: self.assertEqual(client.close(), 0))
        return client


class Warnings(Session):
    def test_a_race_is_shown_and_its_fix_removes_it(self):
        client = self.start()
        [race] = client.diagnostics(client.open(self.path, RACY))
        self.assertEqual((race["code"], race["severity"]), ("sluice-race", 2))
        self.assertEqual(race["range"]["start"], position(RACY, "total += x"))
        self.assertIn("tally()+", [covered(RACY, each["location"]["range"]) for each in race["relatedInformation"]])
        [action] = client.about("codeAction", self.path, range=race["range"], context={"diagnostics": []})
        mended = apply_edits(RACY, action["edit"]["changes"][self.path.as_uri()])
        self.assertEqual(client.diagnostics(client.change(self.path, mended)), [])

    def test_an_error_deep_in_a_library_follows_the_quick_verdict_and_then_stays(self):
        client = self.start()
        text = "#include <memory>\nauto number = std::make_unique<int>(1);\n"
        self.assertEqual(client.diagnostics(client.open(self.path, text)), [])
        wrong = text.replace("(1)", "(1, 2)")
        version = client.change(self.path, wrong)
        [error] = client.diagnostics(version) or client.diagnostics(version)
        self.assertEqual(error["range"]["start"]["line"], 1)
        self.assertEqual(client.diagnostics(client.change(self.path, wrong + "int more;\n")), [error])
        self.assertEqual(client.diagnostics(client.change(self.path, text)), [])

    def test_positions_count_bytes_if_the_editor_prefers(self):
        client = self.start(capabilities={"general": {"positionEncodings": ["utf-8", "utf-16"]}})
        self.assertEqual(client.capabilities["positionEncoding"], "utf-8")
        [race] = client.diagnostics(client.open(self.path, RACY))
        self.assertEqual(race["range"]["start"]["character"], RACY.split("\n")[3].encode().index(b"total"))

    def test_an_edit_of_a_range(self):
        client = self.start()
        client.open(self.path, RACY)
        span = {"start": position(RACY, "total += x"), "end": position(RACY, " += x")}
        [error] = client.diagnostics(client.change(self.path, "totl", range=span))
        self.assertEqual((error["severity"], error["range"]["start"]), (1, span["start"]))
        [action] = client.about("codeAction", self.path, range=error["range"])
        self.assertEqual(action["title"], "change 'totl' to 'total'")

    def test_an_unsaved_header_counts(self):
        (self.folder / "shapes.xhpp").write_text(HEADER)
        client = self.start()
        version = client.open(self.path, SHAPES)
        self.assertEqual(client.diagnostics(version), [])
        client.open(self.folder / "shapes.xhpp", HEADER.replace("push 1", "push nothing"))
        [error] = client.diagnostics(version)
        self.assertEqual(covered(SHAPES, error["range"]), '"shapes.xhpp"')
        self.assertIn("in shapes.xhpp: use of undeclared identifier 'nothing'", error["message"])

    def test_the_preamble_follows_includes_macros_and_headers(self):
        (self.folder / "library.h").write_text("#pragma once\n#ifdef WIDE\nint wide();\n#endif\n")
        client = self.start("-isystem", self.folder)
        use = "int main() { return wide(); }\n"
        self.assertEqual(client.diagnostics(client.open(self.path, "#define WIDE\n#include <library.h>\n" + use)), [])
        for head in ["#include <library.h>\n#define WIDE\n", "#define WIDE\n", "#include <library.h>\n"]:
            self.assertEqual(len(client.diagnostics(client.change(self.path, head + use))), 1, head)
        undefined = "#include <stdio.h>\nint end = EOF;\n#undef EOF\n#include <stddef.h>\n"
        self.assertEqual(client.diagnostics(client.change(self.path, undefined)), [])
        (self.folder / "library.h").write_text("inline int wide() { return 0; }\n")  # and it has no guard
        self.assertEqual(client.diagnostics(client.change(self.path, "#include <library.h>\n" + use)), [])

    def test_precompiled_plain_headers_keep_their_races_and_follow_the_disk(self):
        header = self.folder / "plain.hpp"
        header.write_text("#pragma once\ninline long total;\ninline void add(int x) { total += x; }\n")
        text = '#include "plain.hpp"\n' + RACY.replace("total += x", "add(x)").replace("long total = 0;", "")
        client = self.start()
        [race] = client.diagnostics(client.open(self.path, text))
        self.assertEqual(race["code"], "sluice-race")
        self.assertEqual(client.diagnostics(client.change(self.path, text + "int more;\n")), [race])
        header.write_text("#pragma once\ninline void add(int) {}\n")
        for more in ["", "int more;\n"]:
            self.assertEqual(client.diagnostics(client.change(self.path, text + more)), [])

    def test_a_plain_header_that_must_not_come_first_is_found_out(self):
        header = "#pragma once\ninline int other;\ninline void f(long) { ++other; }\ninline void add(int x) { f(x); }\n"
        (self.folder / "plain.hpp").write_text(header)
        text = 'int own; void f(int) { ++own; }\n#include "plain.hpp"\n' + RACY.replace("total += x", "add(x)")
        client = self.start()
        [race] = client.diagnostics(client.open(self.path, text))
        self.assertIn("'own'", race["message"])
        version = client.change(self.path, text + "int more;\n")
        if client.diagnostics(version) != [race]:  # this edit may have cut the trial of the header short
            self.assertEqual(client.diagnostics(version), [race])
        for edit in range(3):
            self.assertEqual(client.diagnostics(client.change(self.path, text + f"int edit_{edit};\n")), [race])

    def test_the_editor_is_asked_to_watch_headers(self):
        header = self.folder / "plain.hpp"
        header.write_text("")
        client = self.start(capabilities={"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}})
        request = client.wait_for(lambda message: message.get("method") == "client/registerCapability")
        self.assertIn("hpp", str(request["params"]["registrations"][0]["registerOptions"]["watchers"]))
        version = client.open(self.path, '#include "plain.hpp"\n')
        self.assertEqual(client.diagnostics(version), [])
        header.write_text("int broken = nothing;\n")
        client.tell("workspace/didChangeWatchedFiles", {"changes": [{"uri": header.as_uri(), "type": 2}]})
        self.assertEqual(len(client.diagnostics(version)), 1)

    def test_a_modelled_library_is_a_system_header_wherever_it_is_found(self):
        for library in ["absl", "own"]:
            (self.folder / "vendor" / library).mkdir(parents=True)
            (self.folder / "vendor" / library / "a.h").write_text("#pragma once\ninline void f() { int unused; }\n")
        client = self.start("-Wall", f"-I{self.folder}/vendor")
        self.assertEqual(client.diagnostics(client.open(self.path, "#include <absl/a.h>\n")), [])
        self.assertEqual(len(client.diagnostics(client.change(self.path, "#include <own/a.h>\n"))), 1)

    def test_plain_headers_that_cannot_be_precompiled_give_the_same_at_every_edit(self):
        (self.folder / "inner.xhpp").write_text("#pragma once\ninline filter void => int one() { push 1; }\n")
        client = self.start("-Wall")
        client.diagnostics(client.open(self.path, ""))
        for header, text, count in [
            ("inline int warns() { int unused; return 0; }", "#include HEADER", 1),
            ("inline Own make() { return {}; }", "struct Own {};\n#include HEADER", 0),
            ("inline int in() { return 0; }", "namespace space {\n#include HEADER\n}\nint x = space::in();", 0),
            ("#ifdef WIDE\nint wide();\n#endif", "#define WIDE\n#include HEADER\nint x = wide();", 0),
            ("#ifdef WIDE\nint wide();\n#endif", "#include HEADER\n#define WIDE\nint x = wide();", 1),
            ('#include "inner.xhpp"', "#include HEADER\nfilter void => int two() { one(); }", 0),
        ]:
            (self.folder / "plain.hpp").write_text(f"#pragma once\n{header}\n")
            for edit in range(2):
                version = client.change(self.path, text.replace("HEADER", '"plain.hpp"') + f"\nint edit_{edit};\n")
                self.assertEqual(len(client.diagnostics(version)), count, text)


class Flags(Session):
    def test_they_come_from_a_build_folder_also_for_headers(self):
        client = self.start()
        text = "static_assert(WIDTH == 3);\n"
        self.assertEqual(len(client.diagnostics(client.open(self.path, text))), 1)
        database = self.folder / "build/debug/compile_commands.json"
        database.parent.mkdir(parents=True)
        words = ["c++", "-DWIDTH=3", "-Wno-sluice-race", "-c", str(self.path)]
        entry = {"directory": str(database.parent), "file": str(self.path), "arguments": words}
        database.write_text(json.dumps([entry]))
        self.assertEqual(client.diagnostics(client.change(self.path, text + RACY)), [])
        self.assertEqual(client.diagnostics(client.open(self.folder / "new.xhpp", text)), [])

    def test_a_header_takes_those_of_the_nearest_sluice_source(self):
        entries = [{"directory": str(self.folder), "file": name, "arguments": ["c++", f"-DWIDTH={width}", "-c", name]}
                   for width, name in enumerate(["one/lib.cpp", "one/main.xcpp", "two/main.xcpp", "two/util.xcpp"])]
        (self.folder / "compile_commands.json").write_text(json.dumps(entries))
        client = self.start()
        for name, width in [("one/lib.xhpp", 1), ("include/util.xhpp", 3)]:
            (self.folder / name).parent.mkdir(exist_ok=True)
            version = client.open(self.folder / name, f"static_assert(WIDTH == {width});\n")
            self.assertEqual(client.diagnostics(version), [], name)

    def test_a_damaged_database_is_named(self):
        (self.folder / "compile_commands.json").write_text("[{")
        client = self.start()
        self.assertEqual(len(client.diagnostics(client.open(self.path, RACY))), 1)
        shown = client.wait_for(lambda message: message.get("method") == "window/showMessage")
        self.assertIn("compile_commands.json", shown["params"]["message"])


class Filters(Session):
    def test_hover_and_symbols_need_no_clangd(self):
        trees = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}
        client = self.start(capabilities={"textDocument": trees})
        self.assertNotIn("completionProvider", client.capabilities)
        client.open(self.path, RACY)

        def hover(word):
            return client.about("hover", self.path, position=position(RACY, word, 1))

        self.assertRegex(hover("running")["contents"]["value"],
                         r"(?s)int => long running\(long start\).*"
                         r"stateful: what it pushes depends on 'sum'.*about .* ns")
        self.assertRegex(hover("drop();")["contents"]["value"], r"(?s)int => void.*stateless.*main/drop.batch = \d+")
        self.assertIn("main/tally.replicas", hover("tally() {")["contents"]["value"])
        self.assertIsNone(hover("total"))
        symbols = client.about("documentSymbol", self.path)
        self.assertEqual([(covered(RACY, each["selectionRange"]), each["detail"]) for each in symbols],
                         [("numbers", "void => int"), ("tally", "int => int"), ("running", "int => long"),
                          ("drop", "int => void")])


class OtherCopy(Session):
    def test_sluices_headers_may_be_found_by_an_include_flag(self):
        root = Path(__file__).resolve().parents[3]
        client, example = self.start(f"-I{root}/runtime/include"), root / "examples/journal.xcpp"
        self.assertEqual(client.diagnostics(client.open(example, example.read_text())), [])


class Formatting(Session):
    UNTIDY = "filter int=>int a(){work(int x){push x;}}\nint  b;\nvoid c(){d()=>e() +;}\nint  f;\n"

    def test_a_document_and_some_of_its_lines(self):
        client = self.start()
        client.open(self.path, self.UNTIDY)
        span = {"start": position(self.UNTIDY, "d()"), "end": position(self.UNTIDY, "int  f")}
        self.assertEqual(apply_edits(self.UNTIDY, client.about("rangeFormatting", self.path, range=span)),
                         self.UNTIDY.replace("c(){d()=>e() +;}", "c() { d() => e()+; }"))
        tidy = apply_edits(self.UNTIDY, client.about("formatting", self.path))
        self.assertEqual(tidy, "filter int => int a() {\n  work (int x) { push x; }\n}\nint b;\n"
                               "void c() { d() => e()+; }\nint f;\n")
        client.change(self.path, tidy)
        self.assertEqual(client.about("formatting", self.path), [])
        client.change(self.path, tidy + "filter int => int g() {")
        self.assertIn("cannot format", client.refusal("formatting", self.path))

    def test_an_edit_of_another_document_does_not_cancel_it(self):
        client, other = self.start(), self.folder / "other.xcpp"
        client.open(other, "int a;\n")
        client.open(self.path, "int  b;\n" * 3000)
        asked = client.begin("textDocument/formatting", {"textDocument": {"uri": self.path.as_uri()}})
        client.change(other, "int c;\n")
        self.assertIn("result", client.answer(asked))

    def test_a_byte_order_mark_counts_as_the_editor_counts_it(self):
        client = self.start()
        text = "\ufeffint one = two;\n"
        [error] = client.diagnostics(client.open(self.path, text))
        self.assertEqual(covered(text, error["range"]), "two")
        span = {"start": position(text, "two"), "end": position(text, ";")}
        self.assertEqual(client.diagnostics(client.change(self.path, " 2", range=span)), [])
        self.assertEqual(apply_edits(text.replace("two", " 2"), client.about("formatting", self.path)),
                         "\ufeffint one = 2;\n")


class Renaming(Session):
    FILES = {
        "shapes.xhpp": "\ufeffstruct Point { int size; Point(int n) : size(n) {} ~Point() {} };\n"
                       "filter void => Point corners();\n"
                       "struct Base { virtual filter int => int step(); };\n",
        "corners.xcpp": '#include "shapes.xhpp"\nfilter void => Point corners() { push Point(1); }\n'
                        "struct Own : Base { filter int => int step() override { work (int x) { push x; } } };\n"
                        "int limit();\nstatic int total = limit();\n",
        "plain.cpp": '#include "shapes.xhpp"\nint limit() { return Point(2).size; }\nstruct Other { int size; };\n',
        "main.xcpp": '#include <string>\n#include "shapes.xhpp"\n#define CHECK(...) __VA_ARGS__\nint limit();\n'
                     "static int total;\nint main() {\n  int sum = limit() + std::string().size();\n"
                     "  CHECK(corners() => work (auto point) { push point.size; } => Base().step()\n"
                     "        => work (int n) { total += n + sum; });\n}\n",
    }

    def setUp(self):
        super().setUp()
        for name, text in self.FILES.items():
            (self.folder / name).write_text(text)
        self.text = self.FILES["main.xcpp"]
        self.client = self.start()
        self.assertEqual(self.client.diagnostics(self.client.open(self.path, self.text)), [])

    def renamed(self, word, **where):
        """How often each file has the new name."""
        edit = self.client.about("rename", self.path, position=position(self.text, word, **where), newName="fresh")
        texts = {name: text.lstrip("\ufeff") for name, text in self.FILES.items()}
        old = covered(self.text, edit["changes"][self.path.as_uri()][0]["range"])
        changes = edit["changes"]
        counts = {name: [covered(text, each["range"]) for each in changes.get((self.folder / name).as_uri(), [])]
                  for name, text in texts.items()}
        self.assertEqual({word for words in counts.values() for word in words}, {old})
        return [len(words) for words in counts.values()]

    def test_it_reaches_all_files_and_only_the_same_entity(self):
        self.assertEqual(self.renamed("corners"), [1, 1, 0, 1])
        self.assertEqual(self.renamed("size; }"), [2, 0, 1, 1])
        self.assertEqual(self.renamed("step"), [1, 1, 0, 1])
        self.assertEqual(self.renamed("limit"), [0, 2, 1, 2])
        self.assertEqual(self.renamed("total"), [0, 0, 0, 2])
        self.assertEqual(self.renamed("point)", shift=5), [0, 0, 0, 2])
        self.text += "Point origin(0);\n"
        self.FILES = {**self.FILES, "main.xcpp": self.text}
        self.client.change(self.path, self.text)
        self.assertEqual(self.renamed("Point"), [4, 2, 1, 1])

    def test_references_can_leave_out_declarations(self):
        found = self.client.about("references", self.path, position=position(self.text, "limit"),
                                  context={"includeDeclaration": False})
        self.assertEqual([each["uri"].rsplit("/", 1)[1] for each in found], ["corners.xcpp", "main.xcpp"])

    def test_what_would_change_the_program_is_refused(self):
        for word, new, reason in [("sum", "total", "would clash"), ("sum", "class", "would break"),
                                  ("sum", "a b", "not an identifier"), ("size()", "length", "declares it"),
                                  ("work", "toil", "names no variable")]:
            self.assertIn(reason, self.client.refusal("rename", self.path, position=position(self.text, word),
                                                      newName=new))

    def test_a_source_counts_though_only_its_header_has_the_name(self):
        header = "template <class T> int size_of(T t) { return t.size; }\n"
        (self.folder / "generic.hpp").write_text(header)
        (self.folder / "user.cpp").write_text('#include "shapes.xhpp"\n#include "generic.hpp"\n'
                                              "int taken = size_of(Point(1));\n")
        edit = self.client.about("rename", self.path, position=position(self.text, "size; }"), newName="fresh")
        self.assertIn("t.fresh;", apply_edits(header, edit["changes"][(self.folder / "generic.hpp").as_uri()]))
        self.assertIn("user.cpp", self.client.refusal("rename", self.path, position=position(self.text, "corners"),
                                                      newName="taken"))

    def test_a_file_that_cannot_be_searched_is_named(self):
        (self.folder / "broken.cpp").write_text("int x = limit(;\n")
        self.assertEqual(self.renamed("limit"), [0, 2, 1, 2])
        shown = self.client.wait_for(lambda message: message.get("method") == "window/showMessage")
        self.assertIn("broken.cpp' was not searched for 'limit'", shown["params"]["message"])


class PlainCpp(Session):
    def test_inline_and_deduced_stages_are_filters_too(self):
        client = self.start(SLUICE_CLANGD="clangd")
        [race] = client.diagnostics(client.open(self.path, INLINE))
        self.assertEqual(covered(INLINE, race["range"]), "total")

        def hover(word):
            return client.about("hover", self.path, position=position(INLINE, word, 1))["contents"]["value"]

        self.assertIn("Point => Point", hover("same() {"))
        self.assertRegex(hover("work (Point"), r"(?s)Point => void.*main/work.replicas")
        [member] = client.about("definition", self.path, position=position(INLINE, "y; }+"))
        self.assertEqual(member["range"]["start"], position(INLINE, "y; };"))

    def test_clangd_answers_in_the_users_positions(self):
        header = self.folder / "shapes.xhpp"
        header.write_text(HEADER)
        client = self.start(SLUICE_CLANGD="clangd")
        client.open(self.path, SHAPES)
        hover = client.about("hover", self.path, position=position(SHAPES, "point.y"))
        self.assertIn("Point", hover["contents"]["value"])
        self.assertEqual(hover["range"]["start"], position(SHAPES, "point.y"))
        [member] = client.about("definition", self.path, position=position(SHAPES, "y;"))
        self.assertEqual((member["uri"], member["range"]["start"]), (header.as_uri(), position(HEADER, "y;")))
        [called] = client.about("definition", self.path, position=position(SHAPES, "height() =>"))
        self.assertEqual(called["range"]["start"], position(SHAPES, "height"))

        for old, typed, wanted in [("point.y;", "point.", "x"), ("drop(); }", "dro", "drop")]:
            text = SHAPES.replace(old, typed + "§" + old[old.index(";") + 1:])
            cursor = position(text, "§")
            client.change(self.path, text.replace("§", ""))
            items = client.about("completion", self.path, position=cursor)["items"]
            self.assertIn(wanted, [item["filterText"] for item in items])
            self.assertEqual(items[0]["textEdit"]["range"]["end"], cursor)

        text = SHAPES[:SHAPES.index("y;")]
        client.change(self.path, text)
        items = client.about("completion", self.path, position=position(text, "point.", 6))["items"]
        self.assertEqual({item["filterText"] for item in items}, {"x", "y"})
        client.change(self.path, "fil")
        items = client.about("completion", self.path, position=position("fil", "l", 1))["items"]
        self.assertIn("filter", [item["label"] for item in items])
        self.assertNotIn("sluice::view", str(items))

    def test_a_clangd_that_ends_or_hangs_holds_nothing_up(self):
        silent = self.folder / "silent"
        silent.write_text("#!/bin/sh\nexec sleep 600\n")
        silent.chmod(0o755)
        client = self.start(SLUICE_CLANGD="false")
        client.open(self.path, RACY)
        self.assertIsNone(client.about("definition", self.path, position=position(RACY, "total")))

        client = self.start(SLUICE_CLANGD=str(silent))
        client.diagnostics(client.open(self.path, RACY + "// more than a pipe holds\n" * 5000))
        name = {"uri": self.path.as_uri()}
        number = client.begin("textDocument/definition", {"textDocument": name, "position": position(RACY, "total")})
        self.assertEqual(len(client.diagnostics(client.change(self.path, RACY))), 1)
        client.tell("$/cancelRequest", {"id": number})
        self.assertEqual(client.answer(number)["error"]["code"], -32800)


class Robustness(Session):
    def test_malformed_messages_get_errors(self):
        client = self.start()
        for body, code in [(b"{", -32700), (b'"\xff"', -32700), (b"[" * 100000, -32700),
                           (b"[]", -32600), (b"{}", -32600)]:
            client.send(body)
            self.assertEqual(client.answer(None)["error"]["code"], code)
        client.write(b"Content-Length: many\r\n\r\n")
        self.assertEqual(client.answer(None)["error"]["code"], -32700)
        client.open(self.path, RACY)
        name = {"uri": self.path.as_uri()}
        for params in [None, 3, {}, {"textDocument": name}, {"textDocument": name, "position": {"line": -1}}]:
            client.tell("textDocument/didChange", params)
            self.assertEqual(client.answer(client.begin("textDocument/hover", params))["error"]["code"], -32602)
        self.assertEqual(client.answer(client.begin("no/such", {}))["error"]["code"], -32601)
        self.assertIsNone(client.about("hover", self.path, position={"line": 2**40, "character": 2**40}))

    def test_half_typed_code(self):
        client = self.start()
        client.open(self.path, "")
        dice = random.Random(1)
        for _ in range(30):
            start = dice.randrange(len(RACY))
            text = RACY[:start] + RACY[start + dice.choice([1, 5, 30, len(RACY)]):]
            for each in client.diagnostics(client.change(self.path, text)):
                self.assertNotIn("the check of this text", each["message"], text)
            client.about("documentSymbol", self.path)

    def test_a_check_that_hangs_gives_way_and_one_that_dies_is_reported(self):
        os.mkfifo(self.folder / "endless.h")
        client = self.start()
        client.diagnostics(client.open(self.path, RACY))
        client.change(self.path, '#include "endless.h"\n')
        client.about("documentSymbol", self.path)
        self.assertEqual(len(client.diagnostics(client.change(self.path, RACY))), 1)

        version = client.change(self.path, '#include "endless.h"\n')
        with open(self.folder / "endless.h", "w"):  # returns when the check reads it
            [check] = psutil.Process(client.process.pid).children()
            check.send_signal(signal.SIGKILL)
        self.assertIn("the check of this text failed", client.diagnostics(version)[0]["message"])


unittest.main()
