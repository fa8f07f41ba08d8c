"""The floor: a stock pygls server that returns the reply in the file given as its argument."""

import json
import sys
from pathlib import Path

from lsprotocol import converters, types
from pygls.lsp.server import LanguageServer

if __name__ == "__main__":
    reply = json.loads(Path(sys.argv[1]).read_text())
    server = LanguageServer("bare", "0", converter_factory=converters.get_converter)
    server.feature("needle/resolveNeed")(lambda params: reply)
    server.feature("needle/status")(lambda params: {})
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION)(lambda params: [])
    server.start_io()
