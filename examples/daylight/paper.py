# krita: the flat chart on warm paper, with a soft shadow under it.
from krita import InfoObject, Krita
from PyQt5.QtGui import QColor, QImage, QPainter, QRadialGradient

app = Krita.instance()
doc = app.openDocument(SHARED + "/chart.png")
width, height = doc.width(), doc.height()
chart = doc.topLevelNodes()[0]


def add_layer(name: str, image: QImage) -> None:
    layer = doc.createNode(name, "paintlayer")
    doc.rootNode().addChildNode(layer, None)
    layer.setPixelData(image.constBits().asstring(image.sizeInBytes()), 0, 0, width, height)


drawing = QImage(chart.pixelData(0, 0, width, height), width, height, QImage.Format_ARGB32).copy()
paper = QImage(width, height, QImage.Format_ARGB32)
light = QRadialGradient(width / 2, 60, 900)
light.setColorAt(0, QColor("#fffaf0"))
light.setColorAt(1, QColor("#eadfe6"))
with QPainter(paper) as painter:
    painter.fillRect(paper.rect(), light)

add_layer("Paper", paper)
add_layer("Shadow", drawing)
shadow = doc.nodeByName("Shadow")
blur = app.filter("blur")
settings = blur.configuration()
settings.setProperties({"halfWidth": 12, "halfHeight": 12})
blur.setConfiguration(settings)
blur.apply(shadow, 0, 0, width, height)
shadow.move(0, 10)
shadow.setOpacity(110)
add_layer("Chart", drawing)

doc.refreshProjection()
result = doc.exportImage(SHARED + "/figure.png", InfoObject())
