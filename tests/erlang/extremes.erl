%% Programs at the edge of what a recording holds, for the benchmarks of the window.
-module(extremes).
-export([main/1, work/2]).

main([Name, Count]) ->
    run(list_to_atom(Name), list_to_integer(Count)),
    halt().

%% In waves of a thousand, each process asks a server once and ends.
run(processes, Count) ->
    {ok, _} = gen_server:start({local, counter}, recorded, 0, []),
    [await([spawn_monitor(recorded, client, [counter, 1]) || _ <- lists:seq(1, 1000)]) || _ <- lists:seq(1, Count div 1000)];
run(schedulers, Count) ->
    {ok, _} = gen_server:start({local, counter}, recorded, 0, []),
    await([spawn_opt(?MODULE, work, [[counter], 100], [monitor, {scheduler, N rem Count + 1}]) || N <- lists:seq(1, 4 * Count)]);
%% Each node calls the next four.
run(nodes, Count) ->
    Flags = ["+S", "1:1", "+SDcpu", "1:1", "+SDio", "1", "+sbwt", "none", "-connect_all", "false", "-start_epmd", "false", "-pa", ".",
             "-setcookie", atom_to_list(erlang:get_cookie()), "-kernel", "inet_dist_use_interface", "{127,0,0,1}"],
    Nodes = [node() | [Node || N <- lists:seq(2, Count),
                               {ok, _, Node} <- [peer:start_link(#{name => "n" ++ integer_to_list(N), host => "127.0.0.1", longnames => true,
                                                                   args => Flags, wait_boot => 120000})]]],
    [{ok, _} = erpc:call(Node, gen_server, start, [{local, counter}, recorded, 0, []]) || Node <- Nodes],
    await([spawn_monitor(Node, ?MODULE, work, [[{counter, Other} || Other <- lists:sublist(Nodes ++ Nodes, Place + 1, 4)], 100]) ||
              {Place, Node} <- lists:zip(lists:seq(1, Count), Nodes)]).

work(Servers, Rounds) ->
    [begin recorded:fib(18), gen_server:call(Server, {add, 1}, infinity) end || _ <- lists:seq(1, Rounds), Server <- Servers].

await(Children) ->
    [receive {'DOWN', Monitor, _, _, normal} -> ok end || {_, Monitor} <- Children].
