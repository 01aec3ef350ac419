// How busy each device was, and the kernels and copies that it ran.
"use strict";

/** @param {Device} device */
function deviceName({rank, pid, name}) {
  return profile.run.processes < 2 ? name : rank < 0 ? `pid ${pid}: ${name}` : `rank ${rank}: ${name}`;
}

/** @param {Command} command */
function timeOfEach({time_s, calls}) {
  return time_s / Math.max(1, calls);
}

function showDevices() {
  const {devices, commands} = profile, hasSeveralKinds = new Set(devices.map(device => device.name)).size > 1;
  byId("devices").hidden = !devices.length;
  fillSection("device-list", devices, [
    numbers("in use", device => device.span_s, seconds),
    numbers("kernels", device => device.kernel_s, seconds),
    numbers("copies", device => device.transfer_s, seconds),
    {title: "idle", key: device => device.idle_s / (device.span_s || 1), show: device => meter(device.idle_s, device.span_s)},
    numbers("queues", device => device.queues, count),
    {title: "device", key: deviceName},
  ]);
  fillSection("commands", commands, [
    numbers("time", command => command.time_s, seconds),
    numbers("calls", command => command.calls, count),
    numbers("each", timeOfEach, seconds),
    numbers("launching", command => command.launching_s, seconds),
    {title: "bytes", key: command => command.bytes || 0, show: command => command.bytes === null ? "" : bytes(command.bytes)},
    functionColumn("name", command => command.func),
    ...hasSeveralKinds ? [{title: "device", key: (/** @type {Command} */ command) => command.device}] : [],
    {
      title: "launched from",
      key: command => command.launchers.map(functionName).join(),
      show: command => make("div", "", ...command.launchers.map(func => make("div", "", functionLink(func)))),
    },
  ], command => functionLead(command.func));
}
