from napari_skin.photos.walking import find_photographs


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(found):
    return sorted(file.name.as_posix() for file in found)


def test_any_case_no_hidden_files_and_no_link_loops(tmp_path):
    touch(
        tmp_path,
        "a.JPG",
        "z/b.HeIc",
        "._a.jpg",
        ".cache/c.jpg",
        "notes.txt",
        "Thumbs.db",
        "skin-labels/a.JPG.labels.png",
    )
    (tmp_path / "z" / "loop").symlink_to(tmp_path)
    (tmp_path / "alias").symlink_to(tmp_path / "z")
    listing = find_photographs(tmp_path)
    assert (names(listing.photographs), names(listing.others)) == (["a.JPG", "z/b.HeIc"], ["notes.txt"])


def test_names_stay_apart_and_each_file_comes_once(tmp_path):
    touch(tmp_path, "x/a.jpg", "y/a.jpg", "y/a.png", "y/scan")
    listing = find_photographs([tmp_path / p for p in ("x/a.jpg", "y", "y/a.png", "y/scan", "gone")])
    assert names(listing.photographs) == ["x/a.jpg", "y/a.jpg", "y/a.png", "y/scan"]
    assert listing.faults == [f"{tmp_path / 'gone'}: no such file or folder."]
