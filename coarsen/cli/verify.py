import click

from coarsen.cli.options import setting_options
from coarsen.core.settings import Group


@click.command("verify")
@click.argument("folder", metavar="DIR")
@click.option(
    "--expect",
    metavar="FINGERPRINT|MANIFEST",
    help="Fail unless the fingerprint is this one. With a saved manifest, say what changed.",
)
@setting_options(Group.RUNNING)
def command(folder: str, expect: str | None, workers: int | None) -> None:
    """Check a data set's hashes, alignment and id ranges, or those of packed rows.

    \b
    Example:
      coarsen verify out/ubuntu --expect expected-manifest.json
    """
    from coarsen.files.urls import public
    from coarsen.store.verify import verify

    verified = verify(folder, expect=expect, workers=workers)
    for change in verified.changes:
        click.echo(f"Note: {change}, with no effect on the fingerprint.", err=True)
    files, fingerprint = len(verified.manifest.files), verified.manifest.fingerprint
    as_expected = "" if expect is None else ", as expected"
    click.echo(
        f"{public(folder)} is intact: "
        f"{files:,} files with the fingerprint {fingerprint}{as_expected}."
    )
