"""Small videos for tests, made with ffmpeg."""

import subprocess


def ffmpeg(*arguments, **options):
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-nostdin", *map(str, arguments)], check=True, **options)


def make_video(path, *options, size="160x120", fps=10, seconds=2, picture="testsrc2="):
    ffmpeg("-f", "lavfi", "-i", f"{picture}s={size}:r={fps}:d={seconds}", "-threads", 1, *options, path)
    return path


def cut(path, share):
    """Keep only the start of a file, as a full card or a broken download does."""
    path.write_bytes(path.read_bytes()[: round(path.stat().st_size * share)])
    return path
