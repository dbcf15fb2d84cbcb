def test_every_problem_is_reported_with_its_place(run, write_lexicon):
    folder = write_lexicon(
        activities="pay: paid\n: refunded\nbuy: PAID\n",
        entities="echo, dot\nkindle: fire\n",
        entities_more="tablet: fire\nkindle: kindles\n",
        commands=b"\xff",
        entity="misnamed",
        README="prose",
    )
    result = run("lexicon", "check", folder, exit_code=1)
    lines = result.stdout.replace(f"{folder}/", "").splitlines()
    assert [line.split(": ")[0] for line in lines] == [
        "activities.txt:2",
        "entities.txt:1",
        "commands.txt:1",
        "activities.txt:3",
        "entities.txt:2",
        "entity.txt:1",
    ]
    assert "'paid' gives 'buy' here, and 'pay' at activities.txt:1" in lines[3]
    assert "6 problems" in result.stderr


def test_a_word_may_be_an_activity_an_entity_and_a_command(run, write_lexicon):
    folder = write_lexicon(activities="mount", entities="mount: mounts", commands="mount")
    assert (
        "no problems: activities 1; entities 1; commands 1"
        in run("lexicon", "check", folder).stdout
    )


def test_changes_to_the_built_in_lexicon_are_only_notes(run, write_lexicon):
    folder = write_lexicon(toml='extends = "builtin"', entities="browser: firefox\n!zzyzx\n!vlc")
    override, removal, verdict = run("lexicon", "check", folder).stdout.splitlines()
    assert "entities.txt:1: note: 'firefox' gives 'browser'" in override
    assert "entities.txt:2: note: 'zzyzx' is not inherited" in removal
    assert "no problems" in verdict


def test_bad_settings_are_a_problem(run, write_lexicon):
    folder = write_lexicon(toml="format = 1\nrules = 2015", entities="echo")
    assert "lexicon.toml:2: " in run("lexicon", "check", folder, exit_code=1).stdout
