%% A small shop that does not scale: carts price their items in parallel, and then all wait for the one
%% inventory server. It is the "Checkout" sample, and the tests' server and clients.
-module(shop).
-behaviour(gen_server).

-export([open/1, close/0, checkout/3, cart/2, work/1]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2, terminate/2, code_change/3]).

-spec open(non_neg_integer()) -> ok.
open(WorkPerCall) ->
    {ok, _} = gen_server:start({local, inventory}, ?MODULE, WorkPerCall, []),
    ok.

-spec close() -> ok.
close() ->
    gen_server:stop(inventory).

%% Each cart makes Calls calls, with Work steps of its own before the first and after the last.
-spec checkout(pos_integer(), pos_integer(), non_neg_integer()) -> ok.
checkout(Carts, Calls, Work) ->
    workloads:await([spawn_monitor(?MODULE, cart, [Calls, Work]) || _ <- lists:seq(1, Carts)]).

-spec cart(pos_integer(), non_neg_integer()) -> ok.
cart(Calls, Work) ->
    work(Work),
    lists:foreach(fun(Item) -> reserved = gen_server:call(inventory, {reserve, Item, 1}, 60000) end,
                  lists:seq(1, Calls)),
    work(Work div 2).

%% Takes time in proportion to Steps, and makes a little garbage.
-spec work(non_neg_integer()) -> ok.
work(0) ->
    ok;
work(Steps) when Steps rem 2000 =:= 0 ->
    put(items, lists:seq(1, 20)),
    work(Steps - 1);
work(Steps) ->
    put(price, erlang:phash2(Steps)),
    work(Steps - 1).

-spec init(non_neg_integer()) -> {ok, non_neg_integer()}.
init(WorkPerCall) ->
    {ok, WorkPerCall}.

-spec handle_call({reserve, integer(), integer()}, gen_server:from(), Work) -> {reply, reserved, Work}.
handle_call({reserve, _Item, _Count}, _From, WorkPerCall) ->
    work(WorkPerCall),
    {reply, reserved, WorkPerCall}.

-spec handle_cast(term(), State) -> {noreply, State}.
handle_cast(_Request, State) ->
    {noreply, State}.

%% Old releases require these three.
-spec handle_info(term(), State) -> {noreply, State}.
handle_info(_Message, State) ->
    {noreply, State}.

-spec terminate(term(), term()) -> ok.
terminate(_Reason, _State) ->
    ok.

-spec code_change(term(), State, term()) -> {ok, State}.
code_change(_Version, State, _Extra) ->
    {ok, State}.
