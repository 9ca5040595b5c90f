import pytest_asyncio
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

from tests.lsp.editor import Editor
from tests.support import LOADERD


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client():
    """One server for all tests of a file."""
    client = await ClientServerConfig([*LOADERD, "lsp"]).start()
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
    await client.initialize_session(types.InitializeParams(client_capabilities("visual-studio-code")))
    yield client
    await client.shutdown_session()
    await client.stop()


@pytest_asyncio.fixture(loop_scope="module")
async def editor(client, tmp_path):
    editor = Editor(client, tmp_path.resolve())
    features = client.protocol.fm.features
    features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = editor.published.append
    client.messages.clear()
    yield editor
    for name in list(editor.texts):
        editor.close(name)
    assert client.messages == []  # The server shows one only when it fails.
