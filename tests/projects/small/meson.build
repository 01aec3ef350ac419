project('small', 'c', default_options: ['warning_level=3', 'werror=true', 'buildtype=release'])

cc = meson.get_compiler('c')
foreach name : ['vfork', 'dlclose', 'no_such_function']
  cc.has_function(name)
endforeach
cc.has_argument('-fno-such-flag')
cc.has_link_argument('-Wl,-z,now')
cc.sizeof('long')

threads = dependency('threads')
tally = shared_library('tally', 'tally.c', dependencies: threads, gnu_symbol_visibility: 'hidden')
executable('app', 'main.c', link_with: tally, dependencies: threads)
