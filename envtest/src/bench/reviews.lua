-- For wrk: posts the review in the file that the first argument names. With a second argument it also reads each reply,
-- which costs time.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.body = io.open(args[1]):read("*a")
  if args[2] then
    response = function(_, _, body)
      if not body:find('"allowed"%s*:%s*true') then refusal = body end
    end
  end
end

function done(summary, latency)
  local e = summary.errors
  io.stderr:write(threads[1]:get("refusal") or "")
  print(string.format(
    '{"reviews":%d,"bytes":%d,"micros":%d,"errors":%d,"median":%d,"p99":%d,"allowed":%s}',
    summary.requests, summary.bytes, summary.duration, e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50), latency:percentile(99), tostring(threads[1]:get("refusal") == nil)))
end
