// Preloaded into a process under test. Names resolve only as CLOSED_NETWORK says, and whatever the
// process then dials, it reaches nothing but the listed ports on loopback. A socket still reports
// the address that was dialled, so a test's server can stand for a public one.
const dns = require("node:dns");
const net = require("node:net");

const { names, ports } = JSON.parse(process.env.CLOSED_NETWORK);
const fault = (code, what) => Object.assign(new Error(`${code} ${what}`), { code });
const toLoopback = (address) => (/^(::ffff:)?127\./.test(address) ? address : "127.0.0.1");

/** A name has a list of answers, one for each lookup, of which the last repeats. */
dns.lookup = (name, options, done) => {
  const answers = net.isIP(name) ? [name] : (names[name] ?? []);
  const answer = answers.length > 1 ? answers.shift() : answers[0];
  if (!answer) return process.nextTick(done, fault("ENOTFOUND", name));
  const found = [answer].flat().map((address) => ({ address, family: net.isIP(address) }));
  if (options.all) process.nextTick(done, null, found);
  else process.nextTick(done, null, found[0].address, found[0].family);
};

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const [options, listener] = Array.isArray(args[0]) ? args[0] : args;
  if (!ports.includes(Number(options.port))) {
    process.nextTick(() => this.destroy(fault("ECONNREFUSED", `port ${options.port}`)));
    return this;
  }
  const dial = (address) => {
    Object.defineProperty(this, "remoteAddress", { value: address, configurable: true });
    return toLoopback(address);
  };
  const lookup = (name, hints, done) =>
    (options.lookup ?? dns.lookup)(name, { ...hints, all: true }, (error, found) => {
      if (error) return done(error);
      const addresses = found.map(({ address }) => dial(address));
      if (!hints.all) return done(null, addresses[0], net.isIP(addresses[0]));
      done(
        null,
        addresses.map((address) => ({ address, family: net.isIP(address) })),
      );
    });
  const host = net.isIP(options.host) ? dial(options.host) : options.host;
  return connect.call(this, { ...options, host, lookup }, ...(listener ? [listener] : []));
};
