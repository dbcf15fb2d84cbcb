import io
import zipfile


def as_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def crowd(count):
    """Pairs of people, each of which asks and answers while the others do: (speaker, text)."""
    topics = ["wifi", "printer", "sound", "grub", "firefox", "disk"][: count // 2]
    asked = [(f"asker{n}", f"my {topic} is broken, any ideas?") for n, topic in enumerate(topics)]
    return asked + [(f"helper{n}", f"asker{n}: reset the {each}") for n, each in enumerate(topics)]
