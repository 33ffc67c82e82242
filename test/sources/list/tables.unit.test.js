import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import { wholeLines } from "../../../dist/src/sources/list/bytes.js";
import { delimitedRows } from "../../../dist/src/sources/list/delimited.js";
import { readList } from "../../../dist/src/sources/list/read.js";
import { fixture, folder, SEEDED } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";

const A = await jpeg();

async function collect(rows) {
  const all = [];
  for await (const row of await rows) all.push(row);
  return all;
}

function read(name, content, settings = {}) {
  const dir = folder({ [name]: content });
  return collect(readList(dir.path(name), dir.root, settings, new AbortController().signal));
}

function linesInBlocks(bytes, size) {
  async function* blocks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return wholeLines(blocks(), false);
}

/** Each row as `[location, caption]`, or as its number and problem. */
const brief = (rows) =>
  rows.map(({ number, problem, location, columns }) =>
    problem ? `${number} ${problem}` : [location, columns?.caption],
  );

test("a table as people save it reads as a clean one", async () => {
  const clean = 'url,caption\nhttp://h/a.jpg,"a, ""b"";\nc"\nd e.jpg,café\n';
  const quoted = '"a, ""b"";\nc"';
  const json = '{"url":"http://h/a.jpg","caption":"a, \\"b\\";\\nc"}';
  const forms = {
    "clean.csv": clean,
    "no-extension": clean,
    "zipped.CSV.gz": gzipSync(clean),
    "zipped-unsaid.csv": gzipSync(clean),
    "joined.csv": clean.replace("d e", "url,caption\nd e"),
    "excel.csv": `\ufeff"URL";Caption;\r\n\r\nhttp://h/a.jpg;${quoted};\r\n;;\r\nd e.jpg;café;`,
    "titled.csv": `sep=,\rMy pictures, 2024\r\rcaption,url\r${quoted},http://h/a.jpg\rcafé,d e.jpg`,
    "padded.csv": `url, caption\nhttp://h/a.jpg, ${quoted}\n d e.jpg , café\n`,
    "tabs.txt": `url\tcaption\nhttp://h/a.jpg\t${quoted}\nd e.jpg\tcafé\n`,
    "lines.jsonl": `\ufeff${json}\r\n\r\n{}\n{"URL":"d e.jpg","Caption":"café"}`,
    "lines.gz": gzipSync(`${json}\n{"url":"d e.jpg","caption":"café"}\n`),
  };
  const expected = [
    { location: "http://h/a.jpg", columns: { caption: 'a, "b";\nc' } },
    { location: "d e.jpg", columns: { caption: "café" } },
  ];
  for (const [name, content] of Object.entries(forms)) {
    const rows = (await read(name, content)).map(({ number, ...row }) => row);
    assert.deepEqual(rows, expected, name);
  }
});

test("any caption survives CSV, wherever the blocks are cut", async () => {
  const caption = fc.string({ unit: fc.constantFrom(...'a ,;"\\\n\r\té😀') });
  const cut = fc.integer({ min: 1, max: 40 });
  const property = fc.asyncProperty(fc.array(caption), cut, async (captions, size) => {
    const lines = captions.map((text, index) => `${index}.jpg,"${text.replaceAll('"', '""')}"`);
    const bytes = Buffer.from(["url,caption", ...lines].join("\r\n"));
    assert.deepEqual(
      await collect(delimitedRows(linesInBlocks(bytes, size), {})),
      captions.map((text, index) => ({
        number: index + 2,
        location: `${index}.jpg`,
        columns: { caption: text },
      })),
    );
  });
  await fc.assert(property, SEEDED);
});

test("quotes after a backslash are read as Spark and PHP mean them, wherever the blocks are cut", async () => {
  const caption = fc.string({ unit: fc.constantFrom(...'a ,"\\\n') });
  const cut = fc.integer({ min: 1, max: 40 });
  const property = fc.asyncProperty(fc.array(caption), cut, async (others, size) => {
    const captions = ['a "red", fast car', ...others];
    const lines = captions.map((text, index) => `${index}.jpg,"${text.replace(/["\\]/g, "\\$&")}"`);
    const bytes = Buffer.from(["url,caption", ...lines].join("\n"));
    assert.deepEqual(
      brief(await collect(delimitedRows(linesInBlocks(bytes, size), {}))),
      captions.map((text, index) => [`${index}.jpg`, text]),
    );
  });
  await fc.assert(property, SEEDED);
  const mixed = String.raw`url,caption
a,"C:\dir\"
b,"a nail of 5\""
c\d,"in \"C:\dir\" now"
e,"a ""red"" car"
f,"\\server"`;
  assert.deepEqual(brief(await read("t.csv", mixed)), [
    ["a", "C:\\dir\\"],
    ["b", 'a nail of 5"'],
    ["c\\d", 'in "C:\\dir" now'],
    ["e", 'a "red" car'],
    ["f", "\\\\server"],
  ]);
});

test("a bad row fails alone, with its number", async () => {
  const csv =
    'url,caption\na,"open\nb,5" nail\nc,x,y\n,lost\n\nd,caf\xe9\ne,"fine"\nf,"open\ng,last';
  assert.deepEqual(brief(await read("t.csv", Buffer.from(csv.replace('5"', '5" x'), "latin1"))), [
    "2 has a quote that is not closed",
    ["b", '5" x nail'],
    "4 has 3 cells, and the header 2; put quotes round a cell that holds the delimiter",
    '5 has no URL or path in its "url" column',
    ["d", null],
    ["e", "fine"],
    "9 has a quote that is not closed",
    ["g", "last"],
  ]);
  assert.deepEqual(brief(await read("t.jsonl", '{"x":1}\n{"url":"a"\n[1]\n{"url":"b"}')), [
    '1 has no URL or path in its "url" column',
    "2 is not a JSON object",
    "3 is not a JSON object",
    ["b", undefined],
  ]);
});

test("stray quotes in a TSV are text", async () => {
  const captions = ['"Hi" she said', '"open', "between", 'a nail of 5"', '"open again'];
  const rows = captions.map((caption, index) => [`${index}.jpg`, caption]);
  const text = [["url", "caption"], ...rows].map((row) => row.join("\t")).join("\n");
  assert.deepEqual(brief(await read("t.tsv", text)), rows);
});

test("JSON Lines keep their types, and ids of 64 bits", async () => {
  const line = '{"url":"a","id":9223372036854775807,"n":0.12345678901234567,"x":NaN,"s":"NaN"}';
  assert.deepEqual((await read("t.jsonl", line))[0].columns, {
    id: "9223372036854775807",
    n: 0.12345678901234566,
    x: null,
    s: "NaN",
  });
});

test("Parquet is read in its usual codecs, and in large row groups", async () => {
  for (const codec of ["snappy", "zstd", "gzip"]) {
    const rows = await read("t", fixture(`tables/${codec}.parquet`), { captionColumn: "text" });
    assert.deepEqual(rows[0].columns, {
      text: "café\nau lait",
      hash: "9223372036854775807",
      tags: ["x", "y"],
      seen: "2024-06-15T12:00:00",
      raw: "/wA=",
    });
    assert.deepEqual(
      rows.map(({ number, location }) => location ?? number),
      ["a.jpg", 2, "b.jpg"],
    );
  }
  const data = Array.from({ length: 25_000 }, (_, index) => `${index}.jpg`);
  const columnData = [{ name: "url", data, type: "STRING" }];
  const large = Buffer.from(
    parquetWriteBuffer({ columnData, rowGroupSize: 22_000, pageSize: 50_000 }),
  );
  assert.deepEqual(
    (await read("t.parquet", large)).map(({ location }) => location),
    data,
  );
  await assert.rejects(read("t.parquet", large.subarray(0, -20)), /t\.parquet: it is cut short/);
});

test("Parquet's decimals, dates and times lose nothing, nested or not", async () => {
  assert.deepEqual(await read("t", fixture("tables/types.parquet")), [
    {
      number: 1,
      location: "a.jpg",
      columns: {
        id: "12345678901234567891",
        price: -0.05,
        long: "-1.234567890123456789",
        naive: "1969-06-15T10:30:00.123456",
        utc: "2024-06-15T10:30:00.000000001Z",
        day: "1969-06-15",
        time: "10:30:00",
        millis: "23:59:01.020",
        bin: "YWJjZA==",
        nested: { days: ["1969-06-15", null], at: [["1969-06-15T10:30:00.123456"]] },
        map: { k: "1969-06-15" },
      },
    },
  ]);
  const [{ columns }] = await read("t", fixture("tables/int96.parquet"));
  assert.deepEqual(columns, { naive: "1969-06-15T10:30:00.123456Z" });
});

const part = (data, name = "url") =>
  Buffer.from(parquetWriteBuffer({ columnData: [{ name, data, type: "STRING" }] }));
const openFolder = (files) => readList(folder(files).root, ".", {}, new AbortController().signal);

test("a folder of Parquet parts is one table, in name order, with its partitions as columns", async () => {
  const rows = await collect(
    openFolder({
      "lang=fr%2FCA/part-0.snappy.parquet": part(["d"]),
      "lang=en/part-1.snappy.parquet": part(["c"]),
      "lang=en/part-0.snappy.parquet": part(["a", "b"]),
      "lang=en/part-2.snappy.parquet": part([]),
      "lang=en/.part-0.snappy.parquet.crc": "crc",
      "_split=__HIVE_DEFAULT_PARTITION__/0.PARQUET": part(["first"]),
      "_temporary/0/part-0.parquet": part(["unfinished"]),
      ".cache/part-0.parquet": part(["cached"]),
      _SUCCESS: "",
      "README.md": "# A data set",
    }),
  );
  assert.deepEqual(
    rows.map(({ number, location, columns }) => [number, location, columns]),
    [
      [1, "first", { _split: null }],
      [2, "a", { lang: "en" }],
      [3, "b", { lang: "en" }],
      [4, "c", { lang: "en" }],
      [5, "d", { lang: "fr/CA" }],
    ],
  );
});

test("a folder with a bad part is refused before its first row, by the part's name", async () => {
  const cases = [
    [{ "b/1.parquet": part(["b"]).subarray(0, -9) }, /b\/1\.parquet: it is cut short/],
    [{ "b.parquet": "" }, /b\.parquet: it is cut short/],
    [{ "b.parquet": part(["b"], "link") }, /b\.parquet: it has no column "url", only "link"/],
    [{ "_delta_log/0.json": "{}" }, /Delta table/],
  ];
  for (const [files, message] of cases)
    await assert.rejects(openFolder({ "a.parquet": part(["a"]), ...files }), message);
  await assert.rejects(openFolder({ "a.jpg": A }), /a folder with no \.parquet files/);
});

test("what is no table is refused, with the cause", async () => {
  const cases = [
    ["t.csv", "link,text\na.jpg,x", /no column "url", only "link", "text"; name one with --url/],
    ["t", "link;text\na.jpg;x", /no column "url", only "link", "text"/],
    ["t.jsonl", '{"link":"a.jpg"}', /no column "url", only "link"/],
    ["t.txt", "a cat\thttp://me:secret@h/a.jpg", /only "a cat", a URL; add a first line/],
    ["t.txt", "http://h/a.jpg,a cat", /add a first line/],
    ["t.txt", "x".repeat(5e6), /a line is over 4000000 bytes/],
    ["t.json", '[\n{"url":"a.jpg"}]', /JSON array/],
    ["t.csv", Buffer.from("\ufeffurl\na.jpg", "utf16le"), /UTF-16/],
    ["t.csv.gz", gzipSync("url\na.jpg\n").subarray(0, -9), /unexpected end/],
  ];
  for (const [name, content, message] of cases) await assert.rejects(read(name, content), message);
  await assert.rejects(read("t.csv", "url\na", { captionColumn: "alt" }), /no column "alt"/);
  await assert.rejects(readList("http://h/t.csv?key=hunter", ".", {}), {
    message: "cannot read the list: it is a URL; download it, or pipe it into --from-list -",
  });
});
