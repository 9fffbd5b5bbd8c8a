"""Reading a receipt."""

import base64
import io
import json
import re

import av


def data_of(receipt):
    return json.loads(re.search(r'id="receipt">(.*?)</script>', receipt)[1])


def videos_of(receipt):
    """Each as its frames' times, and its last picture."""
    videos = []
    for text in re.findall(r"video/mp4;base64,([^\"]*)", receipt):
        with av.open(io.BytesIO(base64.b64decode(text))) as container:
            frames = list(container.decode(video=0))
        videos.append(([frame.time for frame in frames], frames[-1].to_ndarray(format="bgr24")))
    return videos
