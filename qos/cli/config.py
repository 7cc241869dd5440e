"""`qos-bgs config`."""

import click

lazy from qos.settings.template import default_yaml


@click.command()
def command() -> None:
    """Print every setting as commented YAML, with its default, range and effect."""
    # As bytes, so that a redirected file is UTF-8 whatever the console's encoding.
    click.echo(default_yaml().encode(), nl=False)
