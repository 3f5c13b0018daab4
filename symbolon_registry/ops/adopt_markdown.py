"""`init --from FILE.md`: make a document of Markdown that exists. The Markdown is copied as it is."""

from pathlib import Path

from symbolon_registry.artifacts.folder import read_folder
from symbolon_registry.artifacts.kinds import CONTRACT, DOCUMENT
from symbolon_registry.artifacts.names import Alias, ContractId
from symbolon_registry.config.home import BUNDLED
from symbolon_registry.document.bare import linked_files
from symbolon_registry.document.blocks import Heading, TextLine, parse_markdown
from symbolon_registry.document.files import MAX_MARKDOWN_BYTES, is_markdown
from symbolon_registry.document.model import INDEX
from symbolon_registry.ops.draft import Draft, write_draft
from symbolon_registry.support.errors import InvalidFileError, NotFoundError, UsageError
from symbolon_registry.support.text import decode, shorten


def names_markdown(source: str) -> bool:
    """Whether `--from` names a Markdown file, or a folder with an index.md, and so no implementation."""
    return is_markdown(source) or Path(source, INDEX).is_file()


def from_markdown(name: Alias | ContractId, source: Path, root: Path) -> Draft:
    """Copy a folder whole, or a file with those that it links to. Whether it is valid is not asked."""
    alias = name if isinstance(name, Alias) else name.at(1)
    if not (source.is_dir() or is_markdown(source.name)):
        raise UsageError(
            f"{source} is no Markdown file", hint="a document is made of a file that ends in .md"
        )
    files = _folder(source) if source.is_dir() else _file(source)
    if CONTRACT.manifest in files:
        raise UsageError(f"{source} holds {CONTRACT.manifest}, so it is a contract", hint="fork it instead")
    if DOCUMENT.manifest in files:
        return Draft(alias, write_draft(files, alias, root, {}))
    facts = {"title": alias.id.name, "authors": [f"The {alias.namespace} authors"]}
    facts |= _heading_and_summary(decode(files[INDEX], str(source)))
    files[DOCUMENT.manifest] = read_folder(BUNDLED / "scaffolds" / DOCUMENT.name).files[DOCUMENT.manifest]
    return Draft(alias, write_draft(files, alias, root, facts))


def _folder(folder: Path) -> dict[str, bytes]:
    listing = read_folder(folder)
    if problems := listing.problems():
        raise InvalidFileError(problems, hint=f"remove or rename it in {folder}")
    if INDEX not in listing.files:
        raise NotFoundError(f"{folder} has no {INDEX}", hint="name the main Markdown file instead")
    return listing.files


def _file(file: Path) -> dict[str, bytes]:
    files = linked_files(file)
    content = files.pop(file.name)
    if INDEX in files:
        hint = f"remove that link, or name {file.with_name(INDEX)} instead"
        raise UsageError(f"{file} would become {INDEX}, and it links to another {INDEX}", hint=hint)
    return files | {INDEX: content}


def _heading_and_summary(text: str) -> dict[str, str]:
    """Take the `#` heading as the title, and the paragraph after it as the description, for searches."""
    blocks = parse_markdown(text[:MAX_MARKDOWN_BYTES]).blocks
    if not (title := next((each for each in blocks if isinstance(each, Heading) and each.level == 1), None)):
        return {}
    lines: list[str] = []
    for block in blocks[blocks.index(title) + 1 :]:
        if not isinstance(block, TextLine) or (lines and block.starts_paragraph):
            break
        lines.append(block.text)
    facts = {"title": title.text, "description": " ".join(lines)}
    return {key: shorten(value, 1000) for key, value in facts.items() if value}
