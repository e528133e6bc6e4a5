"""LaTeX, English and Python habits, each as a pattern and what the parser reads in its place. Order matters."""

# Brackets with what they hold, nested up to four deep.
GROUP = r"[({\[][^(){}\[\]]*+[)}\]]"
for _ in range(3):
    GROUP = rf"[({{\[](?:[^(){{}}\[\]]|{GROUP})*+[)}}\]]"
TERM = rf"(?:[^-+=<>(){{}}\[\]]|{GROUP})++"
BOUND = rf"({GROUP}|\d(?![\d.])|-?[\d.]++(?=[ ^])| ?[a-z]++)"
POINT = r"(-? ?[\w./]{1,40}+)"

LATEX = (
    (r"\\(?:to|rightarrow)(?![a-z])", "->"),
    (r"\\[,;! ](?=[A-Za-z])", " "),
    (r"\\(?:left|right|displaystyle|limits|boxed|q?quad|[,;! ])|\\(?=[()%{}])|^\\\[|\\\]$", ""),
    (r"\\(?:text|mathrm|mathbf|operatorname)\{([^{}]*)\}", r" \1"),
    (r"\{,\}", ","),
    (r"\\times", "×"),
    (r"\\cdot(?!s)", "*"),
    (r"\\div", "÷"),
    (r"\\pm(?![a-z])", "±"),
    (r"\\int(?![a-z])", "∫"),
    (r"\\leq?(?![a-z])", "<="),
    (r"\\geq?(?![a-z])", ">="),
    (r"\\neq?(?![a-z])", " != "),
    (r"\\bmod", " mod "),
    (r"\\l(floor|ceil)", r" \1("),
    (r"\\r(?:floor|ceil)", ")"),
    (r"\^(?:\\circ|\{\\circ\})", "°"),
    (r"\\[dt]?frac\{ ?d\}\{ ?d([a-z])\}", r"d/d\1 "),
    (r"\\[dt]?frac ?(\d)(\d)(?![\d.])", r" frac{\1}{\2}"),
    (r"\\[dt]?frac", " frac"),
    (r"\\sqrt(?=\d)", "√"),
    (rf"\\sqrt\[(\w+)\]({GROUP})", r" root(\2, \1)"),
    (rf"\\[dt]?binom({GROUP})({GROUP})", r" binomial(\1, \2)"),
    (r"\\(?=[A-Za-z]{2})", " "),
)

WORDS = (
    (r"(?i)^(?:what is|what's|calculate|compute|evaluate|find)\b:? ?(?:the )?", ""),
    (r"\blog_\{(\d+)\}", r"log_\1"),
    (r"(?i)\blog base (\d+) of ", r"log_\1 "),
    (r"\b(sin|cos|tan)\^(?:-1|\(-1\)|\{-1\})(?= ?\()", r"a\1"),
    (r"\b(?:c?math|Math|np|numpy|sp|sympy|mpmath|statistics)\.(?:linalg\.)?(?=[A-Za-z])", ""),
    (r"""\bDecimal\(["']?(-?[\d.]+)["']?\)""", r"(\1)"),
    (r"\b(?:print|float)\(", "("),
    (r"(?<=,) ?(?:ndigits|decimals) ?=", " "),
    (r"(?i)\bpi\(\)", "pi"),
    (r"(?i) plus ", " + "),
    (r"(?i) minus ", " - "),
    (r"(?i) (?:times|multiplied by) ", " × "),
    (r"(?i) divided by ", " ÷ "),
    (r"(?i) modulo ", " mod "),
    (r"(?i) (?:raised )?to the power of ", "^"),
    (r"(?i) squared\b", "^(2)"),
    (r"(?i) cubed\b", "^(3)"),
    (r"(?i)(?<=\d) factorial$", "!"),
    (r"(?i)\b(?:the )?square root of ", "sqrt "),
    (r"(?i)\b(?:the )?cube root of ", "cbrt "),
    (r"(?i)^half of ", "1/2 of "),
    (r"(?i) ?(?<![a-z_])per ?cent\b", "%"),
    (r"(?i)^([\d.]+ ?%) off (?:of )?([\d.,]+)$", r"\2 * (1 - \1)"),
    (r"(?i)(?<=[\d)]) ?deg(?:rees?)?\b(?!\()", "°"),
    (r"(?i)(?<=[\d)]) ?rad(?:ians?)?(?= ?\))", ""),
    (r"(?i)^(average|mean|median|sum|product|gcd|gcf|hcf|lcm) of ([-\d., ]*\d)(?:,? and( -?[\d.]+))?$", r"\1(\2,\3)"),
    (r"(?i)^solve(?: for (\w+)[:,]?|:) (.+)", r"solve(\2,\1)"),
    (r"(?i)^(?:solve (?!\(.*,))?+(.+?)(?:[,;]? solve)? for (\w+)$", r"solve(\1, \2)"),
    (r"(?i)^(solve|simplify|expand|factor|factori[sz]e):? (?!\(.*,)(.+)", r"\1(\2)"),
    (r"(?i)^(simplify|expand|factor)(\([^,=<>]+)$", r"\1(\2)"),
)

# Each operator applies to all that follows it, so it is read only at the start.
CALCULUS = (
    (r"^(d/d[a-z]) ?\[([^\[\]]+)\]", r"\1 (\2)"),
    (rf"^d/d([a-z])\b ?+(?!{GROUP} ?[-+*])(.+?)( at .+)?$", r"diff(\2, \1)\3"),
    (r"(?i)^(?:derivative of|differentiate) (?!\(.*,)(.+?)(?: with respect to (\w+))?( at .+)?$", r"diff(\1,\2)\3"),
    (r"(?i)^(?:integral of|integrate) (?!\(.*,)", "∫ "),
    (rf"^∫ ?_{BOUND}\^{BOUND}(.+?)(?<![a-z])d([a-z])\b", r"integrate(\3, \4, \1, \2)"),
    (rf"^∫(.+?)(?<![a-z])d([a-z]) from {POINT} to {POINT}$", r"integrate(\1, \2, \3, \4)"),
    (rf"^∫(?=.*(?<![a-z])x)(.+) from {POINT} to {POINT}$", r"integrate(\1, x, \2, \3)"),
    (r"^∫(?! ?_)(.+?)(?:(?<![a-z])d([a-z]))?$", r"integrate(\1,\2)"),
    (rf"^(sum|prod)_\{{([a-z]) ?=([^{{}}]+)\}}\^{BOUND}({TERM})$", r"\1(\5, \2, \3, \4)"),
    (r"^lim_\{([a-z]) ?->([^{}^]+)\}(.+)", r"limit(\3, \1, \2)"),
    (r"^lim_\{([a-z]) ?->([^{}^]+)\^\{?([-+])\}?\}(.+)", r"limit(\4, \1, \2, \g<3>1)"),
    (rf"^lim(?:it)? ([a-z]) ?-> ?{POINT} (?![-+])(.+)", r"limit(\3, \1, \2)"),
    (rf"(?i)^lim(?:it)? (?:of )?(.+) as ([a-z]) ?(?:->|approaches) ?{POINT}$", r"limit(\1, \2, \3)"),
    (r"^([^=]+?),? (?:where|when|at|for|if) ([a-z]) ?= ?([^=,;]+)$", r"subs(\1, \2, \3)"),
    (r"^([a-z]) ?= ?([^=,;]+); ([^=<>;]+)$", r"subs(\3, \1, \2)"),
)

SYMBOLS = (
    (r"(?<![\w.])(\d+)(?:C| choose )(\d+)(?![\w.])", r"binomial(\1, \2)"),
    (r"(?<![\w.])(\d+)P(\d+)(?![\w.])", r"perm(\1, \2)"),
    (r"\bC\((?=[^()]*,)", "binomial("),
    (r"\bP\((?=[^()]*,)", "perm("),
    (r"^N\(", "evalf("),
    (r"""(?:dir ?= ?)?["']([+-])["']""", r"\g<1>1"),
    (r"->", ", "),
    (r"<>", "!="),
    (r"(?<=\d)_(?=\d)", ""),
)
