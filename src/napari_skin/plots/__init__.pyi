from . import coefficients as coefficients
from . import colours as colours
from . import lightness as lightness
from . import roc as roc
from . import solid as solid
from . import theme as theme
from . import tone as tone
from . import tone_report as tone_report
