%% Calls and messages of which patterns choose a known part.
-module(orders).
-export([main/0, run/0, add/2, checkout/1, pack/1]).

main() -> run(), halt().

run() ->
    [?MODULE:add(#{sku => <<"secret-sku">>, kind => kind(Quantity)}, Quantity) || Quantity <- lists:seq(1, 120)],
    [?MODULE:checkout({cart, Id}) || Id <- lists:seq(1, 10)],
    {Desk, Ref} = spawn_monitor(fun desk/0),
    [Desk ! {order, Id, case Id rem 10 of 0 -> urgent; _ -> normal end} || Id <- lists:seq(1, 50)],
    Desk ! close,
    receive {'DOWN', Ref, _, _, _} -> ok end.

kind(Quantity) when Quantity rem 4 =:= 0 -> book;
kind(_) -> toy.

add(_Item, Quantity) -> Quantity.

checkout(Cart) -> [?MODULE:pack(Cart) || _ <- lists:seq(1, 3)], ok.

pack(Cart) -> Cart.

desk() -> receive close -> ok; {order, _, _} -> desk() end.
