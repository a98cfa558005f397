// Each allocator's and program's use of memory.
import {call} from './api.js';
import {chart, PALETTE} from './charts.js';
import {card, el, line, link, notes, pair, table} from './dom.js';
import {bytes, count, time} from './format.js';
import {changed} from './route.js';

function use(title, data, x, live) {
  const datasets = [{label: 'In use', data, stepped: true, fill: true, pointRadius: 0, borderWidth: 1.5, borderColor: PALETTE[0], backgroundColor: `${PALETTE[0]}33`}];
  const stepSize = 2 ** Math.ceil(Math.log2(data.reduce((most, {y}) => Math.max(most, y), 8) / 7));
  return card(title, pair(chart('line', 'Memory in use', {datasets}, {x: {type: 'linear', bounds: 'data', ...x}, y: {format: bytes, beginAtZero: true, ticks: {stepSize}}}),
      el('div', {className: 'scroll', tabIndex: 0, style: {maxHeight: '260px'}}, live)));
}

function allocator({name, host, peakBytes, timeline = {timePs: [], bytesInUse: []}, liveAtPeak}) {
  const data = (timeline.timePs || []).map((at, index) => ({x: Number(at), y: Number(timeline.bytesInUse[index])}));
  return use(`${name} on ${host}: ${bytes(peakBytes)} at its peak`, data, {format: time}, table({
    'Live at the peak': (each) => each.op,
    'Shape': (each) => each.shape,
    '>Count': (each) => count(each.count),
    '>Size': (each) => bytes(each.sizeBytes),
  }, liveAtPeak));
}

function space(program, {id, peakBytes, timelineBytes = [], timelineInstruction, liveAtPeak}) {
  const data = timelineBytes.map((size, x) => ({x, y: Number(size), name: timelineInstruction[x]}));
  return use(`${program.name}${id ? `, memory space ${id}` : ''}: ${bytes(peakBytes)} at its peak`, data, {name: 'Instructions, in order'}, table({
    'Live at the peak': (each) => each.instruction,
    'Shape': (each) => each.shape,
    'Kind': (each) => (each.kind || '').replace('KIND_', '').toLowerCase(),
    '>Size': (each) => bytes(each.sizeBytes),
  }, liveAtPeak));
}

/** @param {import('./route.js').Place} place @param {AbortSignal} signal */
export async function memory({capture, page}, signal) {
  const reply = await call('GetMemoryProfile', {captureId: capture, pageSize: 20, pageToken: page}, signal);
  const cards = [(reply.allocators || []).map(allocator),
    (reply.programs || []).flatMap(({program, memorySpaces = []}) => memorySpaces.map((each) => space(program, each)))].flat();
  return [
    notes(reply),
    cards.length ? cards : card('', line('The capture has no allocator events and no program with its buffers.', 'muted')),
    reply.nextPageToken && link(changed({page: reply.nextPageToken}), 'More'),
  ];
}
