RENDER_METADATA={}
class Renderer:
    def __init__(s,*a):pass
    def show(s,g):pass
    def close(s):pass
