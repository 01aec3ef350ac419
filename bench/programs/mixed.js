// A bit of everything that an interpreter does: calls, objects, arrays, strings and exceptions.

function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function tree(depth) {
    return depth === 0 ? {} : {left: tree(depth - 1), right: tree(depth - 1)};
}

function size(node) {
    return node.left ? 1 + size(node.left) + size(node.right) : 1;
}

function primes(limit) {
    var composite = [], count = 0;
    for (var i = 0; i < limit; i++) composite.push(false);
    for (i = 2; i < limit; i++) {
        if (composite[i]) continue;
        count++;
        for (var j = 2 * i; j < limit; j += i) composite[j] = true;
    }
    return count;
}

function words(count) {
    var seen = {};
    for (var i = 0; i < count; i++) {
        var word = "w" + (i * 7919 % 503);
        seen[word] = (seen[word] || 0) + 1;
    }
    return JSON.stringify(Object.keys(seen).sort()).replace(/w1/g, "").length;
}

function failures(count) {
    var caught = 0;
    for (var i = 0; i < count; i++) {
        try {
            JSON.parse("{" + i);
        } catch (error) {
            caught++;
        }
    }
    return caught;
}

function main(rounds) {
    var sum = 0;
    for (var round = 0; round < rounds; round++)
        sum += fibonacci(20) + size(tree(11)) + primes(20000) + words(4000) + failures(100);
    return sum;
}
