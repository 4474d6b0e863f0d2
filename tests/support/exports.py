"""Compiles or runs each kind of export, in the current folder, on rows of inputs.

Each runner gives a row of outputs for each, with NaN for no value.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

from calfit_host.board.simulator import micropython
from support.commands import calfit

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"]

C_DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <math.h>
#ifdef NARROW
#define double float
#endif
#include "out.h"
#include "out.h"
#undef double
#ifdef sensor_BLOB_SIZE
#define NUMBERS &numbers,
#else
#define NUMBERS
#endif
int main(void) {
    REAL x[INPUTS], y[OUTPUTS];
#ifdef sensor_BLOB_SIZE
    sensor_coefficients numbers;
    static uint8_t blob[8192];
    size_t size = fread(blob + 1, 1, sizeof blob - 1, fopen("out.bin", "rb"));
    int status = sensor_load(&numbers, blob + 1, size);
    if (status != sensor_LOADED) return status;
#endif
    while (fread(x, sizeof x, 1, stdin)) {
        sensor_predict(NUMBERS x, y);
        for (int at = 0; at < OUTPUTS; at++) printf("%.17g ", (double)y[at]);
        printf("%d\\n", sensor_in_range(NUMBERS x));
    }
    return 0;
}
"""

# The sensor is the file `readings`, the serial port `sent` and stdout, and the EEPROM `eeprom`.
ARDUINO = """
#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#define F(text) text
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
enum { A0 };
static FILE *readings = fopen("readings", "rb"), *sent = fopen("sent", "rb");
static bool more(FILE *file) { return ungetc(getc(file), file) != EOF; }
double analogRead(int) { double value; return fread(&value, 8, 1, readings) ? value : 0; }
unsigned long millis() { static unsigned long now; return now += 1000; }
struct {
    void begin(int) {}
    bool available() { return more(sent); }
    size_t readBytes(char *into, size_t size) { return fread(into, 1, size, sent); }
    void print(double value, int) { printf("%.17g", value); }
    void print(char letter) { putchar(letter); }
    void print(const char *text) { fputs(text, stdout); }
    void println(const char *text = "") { puts(text); }
} Serial;
void setup(), loop();
int main() { setup(); for (int turns = TURNS; turns--;) loop(); }
"""
EEPROM = """
struct {
    FILE *file = fopen("eeprom", "r+b");
    uint8_t read(int at) { fseek(file, at, SEEK_SET); return getc(file); }
    void write(int at, uint8_t value) { fseek(file, at, SEEK_SET); putc(value, file); }
} EEPROM;
"""

# ESPHome makes a function of a float `x` that returns an optional float, and `id(a).` into `a->`.
ESPHOME = """
#include <cmath>
#include <cstdio>
struct Optional { Optional(float given) : value(given) {} float value; };
struct Sensor { float state; } sensors[%(inputs)d];
%(ids)s
Optional (*filters[])(float) = {%(filters)s};
int main() {
    while (fread(sensors, sizeof sensors, 1, stdin)) {
        for (auto filter : filters) printf("%%.9g ", double(filter(sensors[%(own)d].state).value));
        puts("");
    }
}
"""

MICROPYTHON = """
import out
nan, inf = float("nan"), float("inf")
for x in %r:
    try:
        y = out.predict(x)
    except ValueError:
        y = [nan] * %d
    print(*(y if isinstance(y, list) else [y]))
"""


def export(name, *options):
    """Of sensor.cal."""
    Path(name).unlink(missing_ok=True)
    assert calfit("export", "sensor.cal", "-o", name, *options).output == ""
    return Path(name).read_bytes()


def build(compiler, *words):
    if not shutil.which(compiler):
        pytest.skip(f"there is no compiler named {compiler}")
    subprocess.run([compiler, *words], check=True)


def output_of(*command, data=b""):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode()


def table_of(printed):
    return np.loadtxt(printed.splitlines(), ndmin=2)


def run_in_c(x, outputs, real, *flags):
    """Of out.h, and out.bin if it takes a blob. Gives whether each row is in range, too."""
    Path("main.c").write_text(C_DRIVER)
    sizes = [f"-DREAL={real}", f"-DINPUTS={x.shape[1]}", f"-DOUTPUTS={outputs}"]
    build("cc", "-std=c99", *STRICT, *sizes, *flags, "main.c", "-o", "main", "-lm")
    table = table_of(
        output_of("./main", data=x.astype({"float": "f", "double": "d"}[real]).tobytes())
    )
    return table[:, :-1], table[:, -1]


def in_c(x, outputs, *options):
    header = export("out.h", "--name", "sensor", *options)
    export("out.bin", *options)
    return run_in_c(x, outputs, "float" if b"const float x[" in header else "double")[0]


def in_c_with_a_narrow_double(x, outputs):
    """As on an AVR."""
    export("out.h", "--name", "sensor", "--struct")
    export("out.bin")
    narrow = ["-DNARROW", "-fsingle-precision-constant", "-Wno-double-promotion"]
    return run_in_c(x, outputs, "float", *narrow)[0]


def build_sketch(turns):
    """Of out.ino, with a blank EEPROM."""
    Path("Arduino.h").write_text(ARDUINO)
    Path("EEPROM.h").write_text(EEPROM)
    Path("eeprom").write_bytes(b"\xff" * 1024)
    flags = ["-std=c++11", *STRICT, f"-DTURNS={turns}", "-I.", "-include", "Arduino.h"]
    build("c++", *flags, "-x", "c++", "out.ino", "-o", "sketch")


def run_sketch(x, sent=b""):
    """From a reset. Gives the lines that it prints."""
    Path("readings").write_bytes(np.asarray(x, float).tobytes())
    Path("sent").write_bytes(sent)
    return output_of("./sketch").splitlines()


def in_a_sketch(x, outputs, *options):
    export("out.ino", *options)
    build_sketch(len(x))
    if options:
        run_sketch(x, export("out.blob"))
    lines = run_sketch(x)[bool(options) :]
    return np.array([line.split()[:outputs] for line in lines], float)


def in_esphome(x, outputs, ids=None):
    snippet = export("out.yaml", *(["--ids", ",".join(ids)] if ids else [])).decode()
    ids = ids or re.findall(r"(?m)^#.* is read from the sensor (?:with the id (\w+))?", snippet)
    ids = [each or "x" for each in ids]
    if outputs == 1:  # pasted under a sensor
        pasted = "sensor:\n  - platform: adc\n" + re.sub(r"(?m)^", "    ", snippet)
        sensors, own = yaml.safe_load(pasted)["sensor"], ids.index("x")
    else:
        sensors = yaml.safe_load(snippet)["sensor"]
        (own,) = {ids.index(sensor["source_id"]) for sensor in sensors}
    bodies = [each["lambda"] for sensor in sensors for each in sensor["filters"]]
    assert not re.search(r"\$|<%|#", "".join(bodies)), "ESPHome would substitute that"
    filters = (f"[](float x) -> Optional {{\n{body}\n}}" for body in bodies)
    parts = {
        "inputs": len(ids),
        "own": own,
        "ids": "".join(f"Sensor *{each} = sensors + {at};" for at, each in enumerate(ids)),
        "filters": re.sub(r"\bid\((\w+)\)\.", r"\1->", ",".join(filters)),
    }
    Path("main.cpp").write_text(ESPHOME % parts)
    build("c++", "-std=c++17", *STRICT, "-Wno-double-promotion", "main.cpp", "-o", "main")
    return table_of(output_of("./main", data=x.astype(np.float32).tobytes()))


def in_micropython(x, outputs):
    export("out.py")
    Path("main.py").write_text(
        MICROPYTHON % ((x[:, 0] if x.shape[1] == 1 else x).tolist(), outputs)
    )
    return table_of(output_of(micropython(), "main.py"))


@np.errstate(all="ignore")
def from_json(x, outputs):
    """As docs/export.md tells a reader to."""
    model = json.loads(export("out.json"), parse_constant=pytest.fail)
    if shifted := model["shifted"]:
        names = {f"x{at}": column for at, column in enumerate(x.T, 1)}
        names |= {"log": np.log, "exp": np.exp, "sqrt": np.sqrt}
        names |= {"step": lambda a, b: 1.0 * (a >= b), "hinge": lambda a, b: np.maximum(a - b, 0)}
        variables = [eval(text.replace("^", "**"), names) for text in shifted["variables"]]
        u = np.column_stack(variables) - shifted["origins"]
        terms = np.column_stack([u[:, term].prod(axis=1) for term in shifted["terms"]])
        terms = np.column_stack([np.ones(len(x)), terms - shifted["term_origins"]])
        y = terms @ np.transpose(shifted["coefficients"]) + shifted["output_origins"]
        y = {None: y, "1/(y+273.15)": 1 / y - 273.15}[model["transform"]]
    else:
        y = np.interp(x, *np.transpose(model["points"]))
    y = y * model["trim"]["gain"] + model["trim"]["offset"] - model["zero"]
    low, high = (np.array(model["clamp"][end], float) for end in ("low", "high"))
    return np.fmin(np.fmax(y, low), high)
