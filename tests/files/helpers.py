import fsspec

FEW_FILES = {"split": "100/0/0", "scheme": ["noun"]}
"""Settings for a test's build, since the S3 server is slow for each file."""


def put(url, content):
    files, path = fsspec.url_to_fs(url, use_listings_cache=False)
    files.pipe_file(path, content.encode() if isinstance(content, str) else content)


def objects(url):
    """The content of every object below a URL, by name."""
    files, path = fsspec.url_to_fs(url, use_listings_cache=False)
    return {name.removeprefix(f"{path}/"): files.cat_file(name) for name in files.find(path)}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def upload(folder, url):
    for path in folder.rglob("*"):
        if path.is_file():
            put(f"{url}/{path.relative_to(folder).as_posix()}", path.read_bytes())
    return url


def dialogues(*numbers):
    return "".join(f"is disk {n} full __eou__ __eot__ run df __eou__ __eot__\n" for n in numbers)
