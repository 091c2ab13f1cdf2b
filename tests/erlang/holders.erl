%% Processes that hold known amounts of memory, and that have names of each kind.
-module(holders).
-export([main/1, init/1, start_link/0]).

main(["memory"]) ->
    hold(list, fun() -> lists:seq(1, 500000) end),
    hold(blobs, fun() -> [binary:copy(<<N>>, 100000) || N <- lists:seq(1, 200)] end),
    hold(librarian, fun() -> ets:insert(ets:new(books, []), [{N, lists:seq(1, 50)} || N <- lists:seq(1, 5000)]) end),
    [hold(undefined, fun() -> lists:seq(1, 2000) end) || _ <- lists:seq(1, 100)],
    persistent_term:put(?MODULE, lists:seq(1, 200000)),
    timer:sleep(1000),
    finish();
main(["nothing"]) ->
    finish();
main(["names"]) ->
    Labels = [{cart, 1}, {cart, 2}, <<"billing">>, "mailer", plain, lists:duplicate(300, $x)],
    [hold(undefined, fun() -> timer:sleep(100), set_label(Label) end) || Label <- Labels],
    Queue = {rabbit_amqqueue_process, {resource, <<"/">>, queue, <<"orders">>}},
    hold(undefined, fun() -> put(process_name, Queue), lists:sum(lists:seq(1, 3000000)) end),
    spawn(fun() -> put('$process_label', brief) end),
    spawn(fun() -> put(elixir_compiler_file, <<"lib/cart.ex">>) end),
    {ok, _} = supervisor:start_link(?MODULE, []),
    finish().

finish() ->
    timer:sleep(700),
    halt().

%% Before OTP 27, libraries put it there themselves.
set_label(Label) ->
    case erlang:function_exported(proc_lib, set_label, 1) of
        true -> apply(proc_lib, set_label, [Label]);
        false -> put('$process_label', Label)
    end.

hold(Name, Make) ->
    Keep = fun() -> put(held, Make()), garbage_collect(), receive never -> ok end end,
    case Name of
        undefined -> proc_lib:spawn(Keep);
        _ -> register(Name, spawn(Keep))
    end.

init([]) -> {ok, {#{}, [#{id => invoice_printer, start => {?MODULE, start_link, []}}]}}.

start_link() -> {ok, proc_lib:spawn_link(timer, sleep, [infinity])}.
